import { BullpenError } from '../../protocol/core/errors.ts'
import { MilestoneRequest, MilestoneSettings, MilestoneSetup } from '../../protocol/features/milestones/milestone.ts'
import { milestoneNames } from '../../protocol/features/milestones/names.ts'
import { WatchSignal } from '../../protocol/features/watches/watch.ts'
import type { Signal } from '../../protocol/features/workflows/workflow.ts'
import { whereIs } from '../../runner/worktrees/index.ts'
import { drive, type Procedure } from '../engine/driver.ts'
import type { WorkflowCode } from '../engine/drivers.ts'
import { checkpointOf } from './checkpoint.ts'
import { type Context, Queue, queuesOf } from './context.ts'
import { activityOf, effectsOf, reduce } from './machine.ts'
import { noticesOf } from './notices.ts'
import { failed, perform } from './perform.ts'
import { prepareMilestone, previewMilestone } from './prepare.ts'
import {
  type Effect,
  initialState,
  type MilestoneEvent,
  type MilestoneState,
  type OwnersWord,
  restored,
} from './state.ts'

export const milestoneCode: WorkflowCode = {
  async drive(machine, { link, ...stored }) {
    const given = MilestoneSetup.parse(stored.setup)
    const setup = { ...given, root: whereIs(machine, given.root), checkout: whereIs(machine, given.checkout) }
    const queues = { lead: new Queue(), ...queuesOf(machine, setup.checkout) }
    const context = { setup, names: milestoneNames(setup), machine, link, ...queues, said: new Set<string>() }
    const state = stored.state ? restored(stored.state as MilestoneState) : initialState(setup)
    await drive(link, procedureOf(context), { ...state, landsTogether: setup.repo === null })
  },

  answer(machine, action, input) {
    if (action === 'prepare') return prepareMilestone(machine, MilestoneRequest.parse(input))
    if (action === 'preview') return previewMilestone(machine, MilestoneRequest.parse(input))
    throw new BullpenError('invalid_input', `A milestone has no action "${action}".`)
  },
}

function procedureOf(context: Context): Procedure<MilestoneState, MilestoneEvent, Effect> {
  const { setup } = context
  return {
    effects: effectsOf,
    activity: activityOf,
    hear,
    failed,
    perform: (effect, state, signal) => perform({ ...context, key: effect.key, state, signal }, effect),
    reduce(before, event) {
      const after = reduce(before, event)
      return { state: checkpointOf(setup, after), notices: noticesOf(setup, before, event, after) }
    },
  }
}

function hear(signal: Signal): MilestoneEvent {
  if (signal.type === 'message') return { type: 'told', words: `${signal.author}: ${signal.text}` }
  if (signal.name === 'resume') return { type: 'resume', settings: MilestoneSettings.parse(signal.input) }
  if (signal.name === 'change') return { type: 'word', ...(signal.input as { root: string; word: OwnersWord }) }
  if (signal.name !== 'watch') return { type: signal.name === 'stop' ? 'stop' : 'pause', by: String(signal.input) }
  const { subject, event } = WatchSignal.parse(signal.input)
  return { type: 'watch', of: subject.kind === 'pr' ? 'pr' : 'issue', number: Number(subject.target), event }
}
