import type { Client } from '../client/client.ts'
import type { TerminalKind } from '../protocol/core/operations/hosts.ts'
import type { Input, Output } from '../protocol/operations.ts'
import type { Libraries, Machine } from '../runner/machine/machine.ts'

/** The way to the hub from where a terminal runs, and what its features need of that machine. */
export interface HubConnection
  extends Libraries,
    Pick<Machine, 'connect' | 'settings' | 'prompts' | 'log' | 'homeRoot'> {
  /** Acts as whoever opened the terminal. */
  client: Client
}

export type TerminalLease = Output<'hosts.openTerminal'> & { kind: TerminalKind }

export async function takeLease({ client }: HubConnection, input: Input<'hosts.openTerminal'>): Promise<TerminalLease> {
  return { ...(await client.call('hosts.openTerminal', input)), kind: input.kind }
}
