import { BullpenError } from '../../protocol/core/errors.ts'
import { Revision, RunSettings, RunSetup, WantedRun } from '../../protocol/features/runs/run.ts'
import type { Signal } from '../../protocol/features/workflows/workflow.ts'
import { whereIs } from '../../runner/worktrees/index.ts'
import { drive, type Procedure } from '../engine/driver.ts'
import type { WorkflowCode } from '../engine/drivers.ts'
import type { Context } from './context.ts'
import { activityOf, effectsOf, reduce } from './machine.ts'
import { noticesOf } from './notices.ts'
import { failed, perform } from './perform.ts'
import { prepareRun } from './prepare.ts'
import { initialState, type RunEffect, type RunEvent, type RunState } from './state.ts'

export const runCode: WorkflowCode = {
  async drive(machine, { link, threadId, asRunner, ...stored }) {
    const setup = RunSetup.parse(stored.setup)
    // What an earlier version stored lacks the newer fields.
    const state = { ...initialState(setup.settings), ...(stored.state as Partial<RunState> | null) }
    const places = { cwd: whereIs(machine, setup.cwd), checkout: whereIs(machine, setup.checkout) }
    await drive(link, procedureOf({ ...setup, ...places, id: link.id, threadId, machine, link, asRunner }), state)
  },

  answer(machine, action, input) {
    if (action === 'prepare') return prepareRun(machine, WantedRun.parse(input))
    throw new BullpenError('invalid_input', `A run has no action "${action}".`)
  },
}

function procedureOf(context: Context): Procedure<RunState, RunEvent, RunEffect> {
  return {
    effects: effectsOf,
    activity: activityOf,
    hear,
    failed,
    perform: (effect, state, signal) => perform(context, effect, state, signal),
    reduce(before, event) {
      const state = reduce(before, event)
      return { state, notices: noticesOf(context.id, before, event, state).map((text) => ({ text })) }
    },
  }
}

function hear(signal: Signal): RunEvent {
  if (signal.type === 'message') return { type: 'message', id: signal.id }
  if (signal.name === 'resume') return { type: 'resume', settings: RunSettings.parse(signal.input) }
  if (signal.name === 'revise') return { type: 'revise', ...Revision.parse(signal.input) }
  return { type: signal.name === 'cancel' ? 'cancel' : 'interrupt', by: String(signal.input) }
}
