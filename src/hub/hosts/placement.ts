import { BullpenError } from '../../protocol/errors.ts'
import type { HostRow } from '../../store/schema.ts'
import type { Scope } from '../scope.ts'
import { liveRunners } from './calls.ts'

/** The runner that is named, else the one that the agent was on, else the oldest. */
export async function chooseRunner(scope: Scope, named: string | undefined, formerHostId?: string): Promise<HostRow> {
  const runners = (await liveRunners(scope)).filter(({ name }) => name === (named ?? name))
  const runner = runners.find(({ id }) => id === formerHostId) ?? runners[0]
  if (runner) return runner
  const hint = 'Start one with `bullpen runner`, or start the hub without --no-runner.'
  throw new BullpenError('no_runner', `No runner ${named ? `named "${named}" ` : ''}is live.`, hint)
}
