import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { parse, stringify } from 'yaml'
import { homeOf, realPath } from '../paths.ts'
import { textOf } from '../text-file.ts'
import type { SandboxDirectory } from './directory.ts'
import type { Policy } from './policy.ts'

// Yarn reads the settings in the home directory whatever its variables say, and fails if one of them is hidden. Node is
// therefore given a script that sends those reads to the copies.

const SIGNS_IN = /auth|token|password|proxy/i

/** Gives the variables that a project which uses Yarn needs. `npmrc` is the copy of that file. */
export function detourYarn(
  directory: SandboxDirectory,
  { root, hidden }: Policy,
  env: Record<string, string>,
  npmrc: string,
): Record<string, string> {
  if (!existsSync(join(root, 'yarn.lock'))) return {}
  const copiers: Record<string, (text: string) => string> = {
    '.npmrc': () => npmrc,
    '.yarnrc': (text) =>
      directory.write(
        'yarnrc',
        text
          .split('\n')
          .filter((line) => !SIGNS_IN.test(line) && !/\/\/\S+@/.test(line))
          .join('\n'),
      ),
    '.yarnrc.yml': (text) =>
      directory.write('yarnrc.yml', stringify(parse(text, { logLevel: 'silent' }) ?? {}, harmless)),
  }
  const copies = Object.entries(copiers).flatMap(([name, copier]) => {
    const path = join(homeOf(env), name)
    const copy = hidden.includes(realPath(path)) && copier(textOf(path))
    return copy ? [path, join(realPath(homeOf(env)), name)].map((one) => [one, copy]) : []
  })
  if (copies.length === 0) return {}
  const script = `const fs = require('fs')
const copies = new Map(${JSON.stringify(copies)})
for (const [owner, name] of [[fs, 'readFile'], [fs, 'readFileSync'], [fs.promises, 'readFile']]) {
  const read = owner[name]
  owner[name] = (path, ...rest) => read(copies.get(path) || path, ...rest)
}
`
  const preload = `--require ${JSON.stringify(directory.write('yarn.cjs', script))}`
  return { NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} ${preload}`.trim() }
}

function harmless(key: string, value: unknown): unknown {
  if (typeof value === 'object') return value
  if (SIGNS_IN.test(key)) return undefined
  return typeof value === 'string' ? value.replace(/(?<=\/\/)[^/\s]+@/, '') : value
}
