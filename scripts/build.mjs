// Compiles src/ into a fresh dist/.
import { spawnSync } from 'node:child_process'
import { chmodSync, rmSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))
rmSync('dist', { recursive: true, force: true })
const { status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '--noEmitOnError'], {
  stdio: ['ignore', 2, 2],
})
if (status !== 0) process.exit(1)
chmodSync('dist/cli/main.js', 0o755)
