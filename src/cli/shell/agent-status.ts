import type { Agent } from '../../protocol/core/agent.ts'

/** No host has it, so it has to be started before it can be woken. */
export function isDown({ status }: Agent): boolean {
  return status === 'stopped' || status === 'failed' || status === 'dormant'
}

export function isInTurn({ status }: Agent): boolean {
  return status === 'working' || status === 'waiting'
}
