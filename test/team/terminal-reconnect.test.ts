import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { JsonLines } from '../../src/harnesses/json-lines.ts'
import { CodexSocket } from '../../src/terminal/codex/socket.ts'
import { CodexTerminal } from '../../src/terminal/codex/terminal.ts'
import { Processes } from '../../src/workspace/exec/processes.ts'
import { temporaryDirectory } from '../support/files.ts'
import { HARNESS_BIN, offlineWorld } from '../support/offline.ts'

test('when a wake loses its connection to Codex, the second route gets through on a new one', async () => {
  const { directory, env, repo, requests, close } = await offlineWorld(temporaryDirectory())
  onTestFinished(close)
  const [path, proxied] = ['codex.sock', 'proxy.sock'].map((name) => join(directory, name))
  const command = {
    program: join(HARNESS_BIN, 'codex'),
    args: ['app-server', '--listen', `unix://${path}`],
    cwd: repo,
    env,
  }
  const server = await JsonLines.start('Codex', new Processes(join(directory, 'processes'), 1), command)
  onTestFinished(() => server.child.end())
  const person = await vi.waitFor(() => CodexSocket.open(path, () => undefined), 30_000)
  onTestFinished(() => person.close())
  const { thread } = await person.send('thread/start', { cwd: repo })

  let cutsNext = false
  const proxy = createServer((near) => {
    const far = connect(path).on('error', () => undefined)
    near.on('error', () => undefined).on('close', () => far.destroy())
    near.on('data', (data) => {
      if (cutsNext) near.destroy()
      else far.write(data)
      cutsNext = false
    })
    far.pipe(near)
  })
  await once(proxy.listen(proxied), 'listening')
  onTestFinished(() => void proxy.close())
  const terminal = await CodexTerminal.open(proxied, thread.id)
  onTestFinished(() => terminal.close())
  const team = { instructions: 'You are @pat.', onPrompt: vi.fn(), onEvent: vi.fn(), onTurnEnded: vi.fn() }
  terminal.team = team

  cutsNext = true
  const [first, second] = terminal.routes
  await expect(first.deliver('wake up', 'write')).rejects.toThrow('The connection closed')
  await second.deliver('wake up', 'write')
  await expect.poll(() => team.onTurnEnded.mock.lastCall).toEqual([{ kind: 'completed', text: 'ok' }])
  expect(team.onPrompt).toHaveBeenCalledWith('wake up')
  expect(requests.at(-1).raw).toContain('You are @pat.')
})
