import { lstatSync, readFileSync } from 'node:fs'
import { checkoutAround } from '../../lib/checkout.ts'
import { isMapping, tryJson } from '../../lib/json.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { directoriesDown, isFile, realPath } from '../../workspace/paths.ts'
import type { Launch } from '../harness.ts'

/** The top of the checkout or worktree that is worked in, and of the person's checkout, to which trust was given. */
export function placesOf({ cwd, project }: Pick<Launch, 'cwd' | 'project'>): { root: string; project: string } {
  const root = checkoutAround(realPath(cwd)) ?? cwd
  return { root, project: project ?? root }
}

/** Where a harness looks for a project's files: from `cwd` up to the top of its repository, if it is in one. */
export function projectDirectories(cwd: string): string[] {
  return directoriesDown(checkoutAround(cwd) ?? cwd, cwd).reverse()
}

/** Empty for anything but an ordinary file: a link in a repository could lead to a secret. */
export function plainText(path: string): string {
  return lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : ''
}

/** A file of settings, or nothing if there is none. One that is broken fails, since it may hold limits. */
export function jsonIn(path: string): object {
  const text = isFile(path) ? readFileSync(path, 'utf8').trim() : ''
  const value = tryJson(text || '{}')
  if (isMapping(value)) return value
  throw new BullpenError('invalid_settings', `${path} is not a JSON object.`, 'Correct it or remove it.')
}
