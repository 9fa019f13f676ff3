import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Client, createClient } from '../src/client/index.ts'
import { MAIN, startProgram } from '../test/support/command.ts'
import { offlineWorld } from '../test/support/offline.ts'

export type Stage = Awaited<ReturnType<typeof offlineWorld>> & {
  hub: { url: string; ircPort: number; pid: number }
  owner: Client
}

/** Runs `measure` beside the built hub, with default settings, a fresh home and a scripted model. */
export async function onStage<T>(
  measure: (stage: Stage) => Promise<T>,
  serveFlags: string[] = [],
  nodeArguments = [MAIN],
): Promise<T> {
  const world = await offlineWorld(realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-bench-'))))
  const env = { ...world.env, BULLPEN_HOME: join(world.directory, 'bullpen') }
  const hub = await startProgram(
    [process.execPath, ...nodeArguments, 'serve', '--port', '0', '--irc-port', '0', ...serveFlags],
    {
      env,
    },
  )
  try {
    const token = readFileSync(join(env.BULLPEN_HOME, 'credentials', 'owner'), 'utf8').trim()
    return await measure({ ...world, env, hub, owner: createClient({ url: hub.url, token }) })
  } finally {
    await hub.stop()
    await world.close()
    rmSync(world.directory, { recursive: true, force: true, maxRetries: 5 })
  }
}
