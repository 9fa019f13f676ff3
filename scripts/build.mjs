// Compiles src/ into a fresh dist/. npm runs this as `prepare`, so it is also how an install from a git URL is built.
import { spawnSync } from 'node:child_process'
import { chmodSync, cpSync, existsSync, rmSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const TSC = 'node_modules/typescript/bin/tsc'

/**
 * @param {string} program
 * @param {string[]} args
 * @returns {void}
 */
function run(program, args) {
  if (spawnSync(program, args, { stdio: ['ignore', 2, 2] }).status !== 0) process.exit(1)
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)))
// For a global install from a git URL, npm passes --global on to its own install in the clone, which leaves that bare.
if (!existsSync(TSC))
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--global=false', '--location=project', '--prefix=.'])
rmSync('dist', { recursive: true, force: true })
// Checking types is most of the compiler's time, and is the job of `npm run typecheck`.
run(process.execPath, [TSC, '--noCheck'])
run(process.execPath, ['scripts/build-web.mjs'])
run(process.execPath, ['scripts/build-command.mjs'])
cpSync('src/workspace/git-guard', 'dist/workspace/git-guard', { recursive: true })
chmodSync('dist/workspace/git-guard/git', 0o755)
chmodSync('dist/cli/main.js', 0o755)
