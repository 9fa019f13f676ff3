import type { Command } from 'commander'
import type { Problem } from '../../protocol/features/memory/memory.ts'
import { type Shell, UsageError } from '../shell/shell.ts'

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

/** A group of commands that are about one agent, or one role's agents. */
export function addGroup(program: Command, name: string, description: string) {
  const group = program
    .command(name)
    .description(description)
    .option('--agent <name>', "by default the project's standing agent")
    .option('--role <role>', "the project's short-lived agents of this role")
  const add = (usage: string, summary: string, isDefault = false) =>
    group.command(usage, { isDefault }).description(summary)
  return { group, add, whose: () => group.opts<WhoseFlags>() }
}
