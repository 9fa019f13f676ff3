import { kept } from '../../lib/maps.ts'
import type { Serving } from '../../protocol/features/changes/details.ts'
import type { Machine } from '../../runner/machine/machine.ts'

export interface Server extends Omit<Serving, 'command'> {
  stop(): Promise<void>
}

const ofMachine = new WeakMap<Machine, Map<string, Server>>()

/** The changes that are being tried, by worktree. */
export const serversOf = (machine: Machine) => kept(ofMachine, machine, () => new Map<string, Server>())

/** Stops the server of one worktree, or of all. */
export async function stopServing(machine: Machine, root?: string): Promise<void> {
  const servers = serversOf(machine)
  const stopping = [...servers].filter(([own]) => root === undefined || own === root)
  for (const [own] of stopping) servers.delete(own)
  await Promise.all(stopping.map(([, server]) => server.stop()))
}
