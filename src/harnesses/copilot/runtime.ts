import { randomUUID } from 'node:crypto'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Launch } from '../harness.ts'
import { JsonLines } from '../json-lines.ts'
import { type Client, loadSdk, runtimeOf, TITLE } from './sdk.ts'

export interface Runtime {
  lines: JsonLines
  client: Client
}

/**
 * Runs `use` on a new runtime, and ends it if that fails.
 *
 * A runtime that the SDK started would be unknown to `Processes`. So we start it, and the SDK connects to it as to any
 * other: on a loopback port, with a token that is good for this process only.
 */
export async function withRuntime<T>(launch: Launch, use: (runtime: Runtime) => Promise<T>): Promise<T> {
  const { CopilotClient, RuntimeConnection } = loadSdk(launch.program)
  const connectionToken = randomUUID()
  const lines = await JsonLines.start(TITLE, launch.processes, {
    program: runtimeOf(launch.program),
    args: [...(launch.args ?? []), '--headless', '--no-auto-update'],
    cwd: launch.cwd,
    env: { ...launch.env, COPILOT_CONNECTION_TOKEN: connectionToken },
  })
  try {
    const port = await lines.inTime(portOf(lines.child.stdout))
    const client = new CopilotClient({ connection: RuntimeConnection.forUri(`127.0.0.1:${port}`, { connectionToken }) })
    void lines.ended.then(() => client.forceStop())
    await lines.inTime(client.start())
    return await lines.inTime(use({ lines, client }))
  } catch (error) {
    await lines.child.end()
    if (error instanceof BullpenError) throw error
    throw new BullpenError('harness_unavailable', `${TITLE}: ${BullpenError.from(error).message}`)
  }
}

function portOf(stdout: Readable): Promise<string> {
  return new Promise((resolve) => {
    createInterface({ input: stdout }).on('line', (line) => {
      const port = /listening on port (\d+)/i.exec(line)?.[1]
      if (port) resolve(port)
    })
  })
}
