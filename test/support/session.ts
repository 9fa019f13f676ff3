import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { getProgram, HARNESSES } from '../../src/harnesses/index.ts'
import { Settings } from '../../src/protocol/settings.ts'
import { Processes } from '../../src/workspace/exec/processes.ts'
import { temporaryDirectory } from './files.ts'
import { startHub } from './hub.ts'
import { installMore, offlineWorld } from './offline.ts'
import { openSandbox } from './sandbox.ts'

/** One real harness behind its adapter, with a hub for its tools and no runner. */
export async function bench({ harness, model = undefined, acpCommand = undefined }) {
  const world = await offlineWorld(temporaryDirectory())
  onTestFinished(world.close)
  const team = await startHub()
  const { token } = await team.add('bob')
  const teamServer = { name: 'bullpen', url: `${(await team.listen()).url}/mcp`, token }
  const processes = new Processes(join(world.directory, 'processes'), 1)
  const { PATH: path } = Object.assign(world.env, installMore(join(world.directory, 'prefix')))
  const program = getProgram(harness, { settings: Settings.parse({}), path, root: world.repo, acpCommand })
  const launch = {
    program,
    acpCommand,
    cwd: world.repo,
    env: world.env,
    processes,
    model,
    retryPatienceSeconds: 15,
    trusted: false,
  }

  /** Its commands are sandboxed, as on a machine where that works, unless `sandbox` is given as undefined. */
  async function open({ grants = [], secretPaths = [], lockedPaths = [], ...overrides } = {}) {
    const events = []
    const { cwd, env, permissions = 'edits' } = { ...launch, ...overrides }
    const own = { secretPaths, lockedPaths }
    const onlyForReading = permissions === 'full'
    const sandbox =
      'sandbox' in overrides ? overrides.sandbox : await openSandbox(world, { cwd, env, grants, own, onlyForReading })
    const paths = sandbox?.covers('write')
      ? { secretPaths: sandbox.policy.hidden, lockedPaths: sandbox.policy.locked }
      : own
    const defaults = { instructions: 'You are @bob.', permissions, sandbox, ...paths }
    const session = await HARNESSES[harness].open({
      ...launch,
      ...defaults,
      teamServer,
      onEvent: (event) => events.push(event),
      ...overrides,
    })
    onTestFinished(() => session.close())
    const start = session.start.bind(session)
    session.start = (prompt, rights) => {
      // In a checkout this waits for nothing.
      void sandbox?.enter(rights)
      start(prompt, rights)
    }

    async function firstFrom(index: number, type: string) {
      const find = () => events.slice(index).find((event) => event.type === type)
      await expect.poll(() => (find() ? type : JSON.stringify(events.slice(index)))).toBe(type)
      return find()
    }
    const taken = {}
    return {
      session,
      sandbox,
      events,
      /** The next event of this type that the test has not taken yet. */
      async next(type: string) {
        const event = await firstFrom(taken[type] ?? 0, type)
        taken[type] = events.indexOf(event) + 1
        return event
      },
      async turn(text: string, rights = 'write') {
        session.start({ id: randomUUID(), text }, rights)
        return (await firstFrom(events.length, 'turn-ended')).outcome
      },
    }
  }
  return { ...world, alice: team.alice, launch, teamServer, open }
}

/** The tokens in a session's `usage` events, summed. */
export function spent(events) {
  const usages = events.flatMap(({ type, usage }) => (type === 'usage' ? usage : []))
  const kinds = ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens']
  return Object.fromEntries(kinds.map((kind) => [kind, usages.reduce((sum, usage) => sum + usage[kind], 0)]))
}
