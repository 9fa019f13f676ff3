import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { CHECKOUT } from '../test/support/files.ts'

const FIRST_RELEASE = 'd27484a'

/** The command of release 0.1.0, built once from the history, with this checkout's libraries. */
export function firstRelease(): string {
  const modules = join(CHECKOUT, 'node_modules')
  const directory = join(modules, '.cache', `bullpen-${FIRST_RELEASE}`)
  const main = join(directory, 'dist', 'cli', 'main.js')
  if (existsSync(join(directory, 'dist', 'cli', 'LICENSES.txt'))) return main
  rmSync(directory, { recursive: true, force: true })
  mkdirSync(directory, { recursive: true })
  const archive = execFileSync('git', ['archive', FIRST_RELEASE], { cwd: CHECKOUT, maxBuffer: 1 << 28 })
  execFileSync('tar', ['-x'], { cwd: directory, input: archive })
  symlinkSync(modules, join(directory, 'node_modules'))
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: directory, stdio: ['ignore', 2, 2] })
  return main
}
