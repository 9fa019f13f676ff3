import type { Session, SessionEvent } from '../../../harnesses/harness.ts'
import { HARNESSES } from '../../../harnesses/index.ts'
import type { AgentSpec } from '../../../protocol/core/agent.ts'
import type { Input } from '../../../protocol/operations.ts'
import { type Accompanied, accompany, type Companion } from '../../companions.ts'
import { enrol } from '../../features/spend/account.ts'
import { Learner } from '../../learning/learner.ts'
import { Confinement } from '../../sandbox/confinement.ts'
import { launchPlan } from '../launch.ts'
import { type Surroundings, WakeLoop } from '../wake-loop.ts'

export interface Lease {
  memberId: string
  name: string
  token: string
  spec: AgentSpec
  sessionId: string | null
}

/** An open session of a harness, with its wake loop and all that watches it. */
export interface Live {
  session: Session
  confinement: Confinement
  loop: WakeLoop
  companions: Required<Companion>
  /** What every compaction is told to keep. */
  keep: string | undefined
  /** What the hub is to know of it. */
  facts: Input<'agents.report'>
}

/** What outlasts the session. */
interface Host
  extends Pick<Accompanied, 'machine' | 'hub' | 'activity' | 'enqueue'>,
    Pick<Surroundings, 'lookAgainIn' | 'mayStartTurn' | 'onInterrupt'> {
  onEvent(event: SessionEvent): void
}

export async function openLive(lease: Lease, resume: string | undefined, host: Host): Promise<Live> {
  const { name, spec } = lease
  const { machine, hub, activity, enqueue, onEvent } = host
  const { prompts } = machine
  const { options, confined, role } = launchPlan(machine, spec, lease)
  const { briefed } = await hub('agents.recall', {})
  const project = await enrol(machine, hub, spec, options)
  const harness = HARNESSES[spec.harness]
  const learner = Learner.of(machine, lease, harness.takesSkills(options) ? 'natively' : 'in-briefings')
  const confinement = await Confinement.open(machine, confined)
  const session = await harness
    .open({
      ...options,
      ...confinement.limits,
      sandboxGuide: confinement.guide,
      skillsRoot: learner?.skillsRoot,
      resume,
      onEvent,
    })
    .catch(async (error: unknown) => {
      await confinement.close()
      throw error
    })
  learner?.onOpened(session)

  // A resumed session goes on with the instructions that it began with, so a change has to be told to it.
  const isNews = session.resumed && briefed !== null && briefed !== role.digest
  const news = isNews ? { text: prompts('changed', { role: role.text || 'None.' }), digest: role.digest } : undefined
  const loop = new WakeLoop(session, { ...host, name, prompts, learner, news, confinement })
  return {
    session,
    confinement,
    loop,
    companions: accompany({ machine, project, name, spec, hub, activity, session, loop, learner, enqueue }),
    keep: options.keepOnCompaction,
    facts: {
      sessionId: session.id,
      pid: session.pid,
      permissions: options.permissions,
      briefed: isNews ? undefined : role.digest,
    },
  }
}
