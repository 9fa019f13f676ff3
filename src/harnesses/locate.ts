import { resolve } from 'node:path'
import which from 'which'
import type { Settings } from '../protocol/settings.ts'

export interface Search {
  settings: Settings
  path: string | undefined
  /** What a relative path in a setting is relative to. */
  root: string
  acpCommand?: string | undefined
}

/** The path of a program, or why there is none. */
export type Located = string | { message: string; hint: string }

const STALE_PATH = 'A hub keeps the PATH that it started with; `bullpen down` and `bullpen up` renew it.'

export function onPath(command: string, { root, path = '' }: Search): string | null {
  return which.sync(command.includes('/') ? resolve(root, command) : command, { path, nothrow: true })
}

export function locate(title: string, command: string, search: Search, remedy: string): Located {
  const message = `${title} was not found: there is no program "${command}" on the runner's PATH.`
  return onPath(command, search) ?? { message, hint: `${remedy} ${STALE_PATH}` }
}
