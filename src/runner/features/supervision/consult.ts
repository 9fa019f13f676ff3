import { randomUUID } from 'node:crypto'
import type { Launch, SessionEvent, TurnOutcome } from '../../../harnesses/harness.ts'
import { HARNESSES } from '../../../harnesses/index.ts'
import { within } from '../../../lib/signals.ts'
import { oneLine } from '../../../lib/text.ts'
import type { AgentSpec } from '../../../protocol/core/agent.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { explain } from '../../../protocol/core/errors.ts'
import type { HarnessName } from '../../../protocol/core/fields.ts'
import { HUB_NAME } from '../../../protocol/core/names.ts'
import { withOwnPath } from '../../../workspace/exec/own-path.ts'
import type { WatchedContext } from '../../core/feature.ts'
import { launchOf } from '../../core/launch.ts'
import { roleOf, withRole } from '../../machine/with-role.ts'
import { recordUsage } from '../spend/meter.ts'
import type { Entry } from './history.ts'
import { type Opinion, readVerdict, VERDICT_SCHEMA } from './verdict.ts'

export interface Consultation {
  turnId: string
  task: string
  startedAtMs: number
  entries: Entry[]
  /** What the rules found, if that is why it looks. */
  suspicion: string | undefined
  /** Aborts with the turn: from then on no model call is begun. */
  over: AbortSignal
  /** Aborts with the agent's session, and ends a call that is under way. */
  closed: AbortSignal
}

/** Asks the supervising model once, in a new session with no tools. Gives undefined if nobody needs the answer any more. */
export async function consult(agent: WatchedContext, consultation: Consultation): Promise<Opinion | undefined> {
  try {
    const outcome = await ask(agent, consultation)
    if (outcome?.kind === 'completed') return readVerdict(outcome.text)
    if (outcome?.kind === 'failed') return { verdict: 'error', text: oneLine(outcome.error, 1000) }
    if (consultation.over.aborted) return undefined
    return { verdict: 'error', text: `It did not answer within ${agent.project.settings.supervisorSeconds} s.` }
  } catch (error) {
    return consultation.closed.aborted ? undefined : { verdict: 'error', text: oneLine(explain(error), 1000) }
  }
}

async function ask(agent: WatchedContext, consultation: Consultation): Promise<TurnOutcome | undefined> {
  const { machine, hub, project } = agent
  const { harness, launch } = launchFor(agent)
  const records: Promise<unknown>[] = []
  let end: (outcome: TurnOutcome) => void = () => undefined
  const ended = new Promise<TurnOutcome>((resolve) => {
    end = resolve
  })
  const onEvent = (event: SessionEvent) => {
    if (event.type === 'turn-ended') end(event.outcome)
    if (event.type === 'exited') end({ kind: 'failed', error: event.reason })
    if (event.type === 'permission-asked')
      session.answer(event.requestId, { allow: false, reason: 'You have no tools.' })
    // It fails only once the agent's lease has gone.
    if (event.type === 'usage')
      records.push(
        recordUsage(hub, event, { purpose: 'supervisor', turnId: consultation.turnId }).catch(() => undefined),
      )
  }
  const session = await HARNESSES[harness].open({
    ...launch,
    env: withOwnPath(launch.env),
    instructions: machine.prompts('supervisor'),
    toolless: true,
    thrifty: project.settings.supervisorModel === undefined,
    outputSchema: HARNESSES[harness].structuredOutput ? VERDICT_SCHEMA : undefined,
    permissions: 'ask',
    // It is given no credential, so it could not speak as the agent even with a tool.
    teamServer: { name: HUB_NAME, url: `${machine.hubUrl}/mcp`, token: 'none' },
    secretPaths: machine.secretPaths,
    lockedPaths: machine.lockedPaths,
    onEvent,
  })
  try {
    if (consultation.over.aborted) return undefined
    session.start({ id: randomUUID(), text: promptFor(agent, consultation) }, 'read')
    return await within(project.settings.supervisorSeconds * 1000, ended, consultation.closed)
  } finally {
    await Promise.all([session.close(), ...records])
  }
}

function launchFor({ machine, project, spec: given }: WatchedContext): { harness: HarnessName; launch: Launch } {
  const { supervisorHarness: harness = given.harness, supervisorModel } = project.settings
  const { cwd, env, acpCommand, args, model } = withRole(given, roleOf(given, project))
  // Its own arguments may be what points the agent at its provider, and its work must not go to another.
  const spec: AgentSpec = { harness, cwd, env, ...(harness === given.harness && { acpCommand, args, model }) }
  const launch = launchOf(machine, spec, project)
  return {
    harness,
    launch: { ...launch, model: supervisorModel ?? launch.model, effort: harness === 'codex' ? 'low' : undefined },
  }
}

/** Each piece is quoted onto one line, so nothing that the agent read can pass for an instruction or for another entry. */
function promptFor({ machine, name }: WatchedContext, { task, startedAtMs, entries, suspicion }: Consultation): string {
  const seconds = (atMs: number) => Math.round((atMs - startedAtMs) / 1000)
  return machine.prompts('supervisor-look', {
    name,
    task: quote(task),
    seconds: String(seconds(Date.now())),
    events: entries.map(({ atMs, kind, text }) => `${seconds(atMs)} s, ${kind}: ${quote(text)}`).join('\n'),
    rules: suspicion ?? 'Nothing.',
  })
}
