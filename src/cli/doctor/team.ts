import { count, oneLine } from '../../lib/text.ts'
import { explain, hasCode } from '../../protocol/core/errors.ts'
import { skewOf, VERSION } from '../../protocol/core/version.ts'
import { type Check, failure, ok, orOk, warning } from './finding.ts'

const DEAD_SHOWN = 10

export const checkHub: Check = async ({ shell }) => {
  try {
    const { version } = await shell.call('hub.info', {})
    const skew = skewOf(version, VERSION, 'command')
    if (skew) return [warning(skew.message, skew.hint)]
    const { liveRunners } = await shell.call('hub.stats', {})
    if (liveRunners > 0) return [ok(`It is running, with ${count(liveRunners, 'runner')}.`)]
    return [warning('The hub has no runner, so no agent can be woken.', 'Start one with `bullpen runner`.')]
  } catch (error) {
    if (!hasCode(error, 'unreachable')) throw error
    return [warning(`${error.message} What needs a hub was not checked.`, error.hint ?? explain(error))]
  }
}

export const checkAgents: Check = async ({ shell, hasHub }) => {
  if (!hasHub) return []
  const agents = await shell.call('agents.list', {})
  const failed = agents.filter(({ status }) => status === 'failed')
  const faults = failed.map(({ name, detail }) =>
    failure(`${name} has failed: ${oneLine(detail ?? '', 300)}`, `Mend the cause, then run \`bullpen start ${name}\`.`),
  )
  const held = agents.flatMap(({ name, status, detail }) =>
    status === 'held' ? warning(`${name} is ${detail}.`, '`bullpen escalations` says how to end that.') : [],
  )
  return orOk([...faults, ...held], 'None has failed.')
}

/** A retry makes model calls and may repeat half-done work, so it is left to a person. */
export const checkDeliveries: Check = async ({ shell, hasHub }) => {
  if (!hasHub) return []
  const faults = (await shell.call('deliveries.dead', { limit: DEAD_SHOWN })).map(({ messageId, member, reason }) =>
    warning(`${messageId} never reached ${member}: ${oneLine(reason, 300)}`, `Run \`bullpen retry ${messageId}\`.`),
  )
  return orOk(faults, 'None is dead.')
}
