// Node loads this into Gemini CLI, which reads a project's `.env` and instructions outside any sandbox and at moments
// of its own choosing. Only its user's settings could turn that off, so each read is checked as it happens.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { basename, dirname } from 'node:path'
import { leadsToSecret, realPath } from '../../workspace/paths.ts'
import { GUARDED_VARIABLE, type Guarded, namesToBlank } from './gemini-guard.ts'

const guarded = JSON.parse(process.env[GUARDED_VARIABLE] ?? '') as Guarded

// Gemini starts itself again with this set. The programs that it runs from there are not to load this file.
if (process.env.GEMINI_CLI_NO_RELAUNCH) {
  delete process.env[GUARDED_VARIABLE]
  if (guarded.nodeOptions === undefined) delete process.env.NODE_OPTIONS
  else process.env.NODE_OPTIONS = guarded.nodeOptions
}

function refuseSecret(path: unknown): void {
  if (typeof path !== 'string' || !/\.md$/i.test(path) || !leadsToSecret(path, guarded.secretPaths)) return
  throw Object.assign(new Error(`${path} is closed to agents.`), { code: 'EACCES' })
}

function isDotenv(path: unknown): boolean {
  return typeof path === 'string' && basename(path) === '.env' && guarded.directories.includes(realPath(dirname(path)))
}

const { readFileSync } = fs
const { readFile } = fs.promises
Object.assign(fs, {
  readFileSync(...args: Parameters<typeof readFileSync>) {
    refuseSecret(args[0])
    const content = readFileSync(...args)
    if (isDotenv(args[0])) for (const name of namesToBlank(content.toString(), process.env)) process.env[name] = ''
    return content
  },
})
Object.assign(fs.promises, {
  async readFile(...args: Parameters<typeof readFile>) {
    refuseSecret(args[0])
    return readFile(...args)
  },
})
syncBuiltinESMExports()
