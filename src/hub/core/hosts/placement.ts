import { BullpenError } from '../../../protocol/core/errors.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import type { HostRow } from '../../../store/schema.ts'
import { currentHolder } from '../members.ts'
import type { Scope } from '../scope.ts'
import { liveRunners } from './calls.ts'

export function harnessesOf({ capabilities }: Pick<HostRow, 'capabilities'>): string[] {
  return JSON.parse(capabilities) as string[]
}

/**
 * The runner that is named, else the one that the agent was on, else the oldest that advertises the harness.
 * Failing that it is the oldest of all: a project's own settings can name a harness that its runner did not find.
 */
export async function chooseRunner(
  scope: Scope,
  named: string | undefined,
  formerHostId?: string,
  harness?: string,
): Promise<HostRow> {
  const live = await liveRunners(scope)
  const runners = named === undefined ? live : await answeringTo(scope, named, live)
  const runner =
    runners.find(({ id }) => id === formerHostId) ??
    runners.find((host) => harness !== undefined && harnessesOf(host).includes(harness)) ??
    runners[0]
  if (runner) return runner
  const hint =
    live.length > 0
      ? `These are: ${live.map(({ name }) => name).join(', ')}.`
      : 'Start one with `bullpen runner`, or start the hub without --no-runner.'
  throw new BullpenError('no_runner', `No runner ${named ? `named "${named}" ` : ''}is live.`, hint)
}

/** A runner picks its host's name itself, so the name that an owner gave to another runner is never open to it. */
async function answeringTo(scope: Scope, named: string, live: HostRow[]): Promise<HostRow[]> {
  const member = await currentHolder(scope, named)
  if (member?.role === 'runner') return live.filter((host) => host.member_id === member.id)
  return live.filter(({ name }) => nameKey(name) === nameKey(named))
}
