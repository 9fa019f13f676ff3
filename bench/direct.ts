import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import type { HarnessName } from '../src/protocol/core/fields.ts'
import type { Stage } from './stage.ts'

export interface Direct {
  /** Writes a prompt and resolves at the end of its turn. */
  turn(text: string): Promise<unknown>
  close(): Promise<unknown>
}

const ARGUMENTS = {
  claude: ['-p', '--verbose', '--input-format=stream-json', '--output-format=stream-json'],
  codex: ['app-server'],
}

/** The baseline: a harness driven over its own stdin, with none of Bullpen's code, tools or settings. */
export async function driveDirectly(harness: HarnessName, { env, repo }: Stage): Promise<Direct> {
  const child = spawn(harness, ARGUMENTS[harness], { env, cwd: repo, stdio: ['pipe', 'pipe', 'ignore'] })
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const close = (): Promise<unknown> => once(child.stdin.end() && child, 'exit')

  async function exchange(message: object, awaited: string): Promise<string> {
    child.stdin.write(`${JSON.stringify(message)}\n`)
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (line.value.includes(awaited)) return line.value
    }
    throw new Error(`${harness} ended before ${awaited}`)
  }

  if (harness === 'claude') {
    const user = { type: 'user', parent_tool_use_id: null, client_composed: true }
    const turn = (content: string) =>
      exchange({ ...user, uuid: randomUUID(), message: { role: 'user', content } }, '"type":"result"')
    return { turn, close }
  }

  await exchange({ id: 1, method: 'initialize', params: { clientInfo: { name: 'bench', version: '1' } } }, '{"id":1,')
  child.stdin.write('{"method":"initialized"}\n')
  const threadId: string = JSON.parse(
    await exchange({ id: 2, method: 'thread/start', params: { cwd: repo } }, '{"id":2,'),
  ).result.thread.id
  const turn = (text: string) =>
    exchange(
      { id: randomUUID(), method: 'turn/start', params: { threadId, input: [{ type: 'text', text }] } },
      '"turn/completed"',
    )
  return { turn, close }
}
