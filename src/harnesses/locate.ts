import { resolve } from 'node:path'
import which from 'which'
import type { Harness, Located, Search } from './harness.ts'

const STALE_PATH = 'A hub keeps the PATH that it started with; `bullpen down` and `bullpen up` renew it.'

export function onPath(command: string, { root, path = '' }: Search): string | null {
  return which.sync(command.includes('/') ? resolve(root, command) : command, { path, nothrow: true })
}

export function locate(title: string, command: string, search: Search, remedy: string): Located {
  const message = `${title} was not found: there is no program "${command}" on the runner's PATH.`
  return onPath(command, search) ?? { message, hint: `${remedy} ${STALE_PATH}` }
}

/** For a harness whose program a setting names. `command` is that setting's value. */
export function locateBySetting(harness: Harness, setting: string, command: string, search: Search): Located {
  const remedy = `Install it with \`${harness.installCommand}\`, or set \`${setting}\` to its path.`
  return locate(harness.title, command, search, remedy)
}
