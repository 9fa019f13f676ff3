import type { Session, SessionEvent } from '../../../harnesses/harness.ts'
import { HARNESSES } from '../../../harnesses/index.ts'
import type { AgentSpec } from '../../../protocol/core/agent.ts'
import type { Input } from '../../../protocol/operations.ts'
import { Confinement } from '../../sandbox/confinement.ts'
import { restorePlace, watchPlace } from '../../worktrees/agents.ts'
import { combineHooks } from '../combine-hooks.ts'
import type { HeadlessContext, RunnerFeature } from '../feature.ts'
import { launchPlan } from '../launch.ts'
import type { WakeTarget } from '../wake-loop.ts'

/** What the hub gives a runner with an agent's lease. */
export interface TakenAgent {
  memberId: string
  name: string
  token: string
  spec: AgentSpec
  sessionId: string | null
}

/** A running harness, in its sandbox. */
export interface OpenSession extends WakeTarget {
  session: Session
  confinement: Confinement
  /** Whether its worktree has been deleted, or its repository moved, since it started. */
  hasLostPlace(): boolean
  /** What every compaction is told to keep. */
  keep: string | undefined
  /** What the hub is to know of it. */
  facts: Input<'agents.report'>
}

/** What outlasts the session. */
interface Owner
  extends Pick<HeadlessContext, 'machine' | 'hub' | 'activity' | 'turnId' | 'interrupt' | 'enqueue' | 'nudge'> {
  features: readonly RunnerFeature[]
  onEvent(event: SessionEvent): void
}

/** The sandbox is no feature: every session gets one, whatever the list holds. */
export async function openSession(taken: TakenAgent, { features, onEvent, ...owner }: Owner): Promise<OpenSession> {
  const { memberId, name } = taken
  const { machine, hub } = owner
  const { spec, news } = await restorePlace(machine, taken.spec)
  for (const text of news) owner.activity.add('status', text)
  const hasLostPlace = watchPlace(spec.cwd)
  const { prompts, log } = machine
  const { options, confined, role, project } = launchPlan(machine, spec, taken)
  const harness = HARNESSES[spec.harness]
  const takesSkills = harness.takesSkills(options)
  const agent = { ...owner, project, memberId, name, spec, takesSkills, isTerminal: false }
  const { briefed } = await hub('agents.recall', {})
  for (const feature of features) await feature.beforeLaunch?.(agent, options)
  const early = features.flatMap((feature) => feature.session?.(agent) ?? [])

  const confinement = await Confinement.open(machine, confined)
  const session = await harness
    .open({
      ...options,
      ...confinement.limits,
      sandboxGuide: confinement.guide,
      skillsRoot: early.find(({ skillsRoot }) => skillsRoot)?.skillsRoot,
      resume: taken.sessionId ?? undefined,
      onEvent,
    })
    .catch(async (error: unknown) => {
      await confinement.close()
      throw error
    })
  const opened = { ...agent, session, secretPaths: () => confinement.limits.secretPaths }
  const late = features
    .flatMap((feature) => [feature.watchedSession?.(opened) ?? [], feature.headlessSession?.(opened) ?? []])
    .flat()
  const hooks = combineHooks([...early, ...late], (error) => log.warn({ err: error, agent: name }, 'a feature failed'))
  hooks.onOpened(session)

  // A resumed session goes on with the instructions that it began with, so a change has to be told to it.
  const isNews = session.resumed && briefed !== null && briefed !== role.digest
  return {
    session,
    confinement,
    hasLostPlace,
    hooks,
    prompts,
    news: isNews ? { text: prompts('changed', { role: role.text || 'None.' }), digest: role.digest } : undefined,
    keep: options.keepOnCompaction,
    facts: {
      sessionId: session.id,
      pid: session.pid,
      signIn: session.signIn ?? null,
      permissions: options.permissions,
      briefed: isNews ? undefined : role.digest,
    },
  }
}

export async function closeSession({ session, hooks, confinement }: OpenSession): Promise<void> {
  await Promise.all([session.close().finally(() => confinement.close()), hooks.close()])
}
