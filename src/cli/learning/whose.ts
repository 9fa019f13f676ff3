import type { Problem } from '../../protocol/features/memory/memory.ts'
import { type Shell, UsageError } from '../shell.ts'

export interface WhoseFlags {
  agent?: string
  role?: string
}

export function named(shell: Shell, { agent, role }: WhoseFlags) {
  if (agent !== undefined && role !== undefined) throw new UsageError('Give --agent or --role, not both.')
  return agent === undefined ? { project: shell.cwd, role } : { agent }
}

export function warnOf(shell: Shell, problems: Problem[]): void {
  shell.warn(problems.map(({ message, cure }) => `${message} ${cure}`))
}
