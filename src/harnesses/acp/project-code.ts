import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import { BullpenError } from '../../protocol/core/errors.ts'
import { homeOf, realPath } from '../../workspace/paths.ts'
import type { Launch } from '../harness.ts'
import { projectDirectories } from '../project/files.ts'

/** For what a harness cannot be told to leave alone. `codeIn` gives the paths of that in one directory. */
export function refuseProjectCode(title: string, { cwd, env }: Launch, codeIn: (directory: string) => string[]): void {
  const directories = projectDirectories(cwd).filter((directory) => directory !== realPath(homeOf(env)))
  const found = directories.flatMap(codeIn).find(existsSync)
  if (!found) return
  throw new BullpenError(
    'harness_unavailable',
    `${title} would act on ${found}, and this project is not trusted.`,
    'If you trust it, run `bullpen trust` there.',
  )
}

/** Gemini has one kind of trust, which the team's tools need and which also loads the project's hooks and servers. */
export function geminiCode(directory: string): string[] {
  return ['settings.json', '.env', 'agents', 'extensions'].map((name) => join(directory, '.gemini', name))
}

/** OpenCode loads a project's plugins even when it is told to pass over the project's settings. */
export function opencodePlugins(directory: string): string[] {
  const own = join(directory, '.opencode')
  const settings = [directory, own].flatMap((place) => [join(place, 'opencode.json'), join(place, 'opencode.jsonc')])
  return [join(own, 'plugin'), join(own, 'plugins'), ...settings.filter(namesPlugins)]
}

function namesPlugins(file: string): boolean {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false
  const { plugin, plugins } = Object(parse(readFileSync(file, 'utf8')))
  return [plugin ?? [], plugins ?? []].flat().length > 0
}
