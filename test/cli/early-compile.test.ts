import { expect, test } from 'vitest'
import { runProgram } from '../support/command.ts'
import { CHECKOUT } from '../support/files.ts'

test("this version of Node knows the flags, and a function's first call is then not interpreted", async () => {
  const program = `import { compileEarly } from './src/cli/early-compile.ts'
    const isCompiled = (fresh) => (fresh(), %ActiveTierIsSparkplug(fresh))
    const before = isCompiled(() => 1)
    compileEarly()
    console.log(before, isCompiled(() => 2))`
  const node = [process.execPath, '--allow-natives-syntax', '--import=tsx', '--input-type=module', '-e', program]
  const ended = await runProgram(node, { cwd: CHECKOUT, env: { TSX_DISABLE_CACHE: '1', NODE_NO_WARNINGS: '1' } })
  expect(ended).toMatchObject({ code: 0, stdout: 'false true\n', stderr: '' })
})
