import { relative } from 'node:path'
import { checkoutAround } from '../../lib/checkout.ts'
import type { Permissions } from '../../protocol/core/fields.ts'
import type { RunCommand } from '../../workspace/exec/commands.ts'
import { realPath } from '../../workspace/paths.ts'
import { presentPath } from '../../workspace/worktree/moves.ts'
import type { Machine } from '../machine/machine.ts'
import { projectCommands } from '../sandbox/project-commands.ts'

/** Who wants a worktree, and on what terms its commands run. */
export interface Use {
  machine: Machine
  /** The directory of the person's checkout that the work was started in. It may have moved since. */
  origin: string
  permissions: Permissions
  signal: AbortSignal
  /** The run or milestone, which is to stop and tell a person if the sandbox fails a command. */
  workflow?: string | undefined
}

/** Runs the project's commands, with the limits of its checks. */
export function commandsFor({ machine, ...use }: Use): RunCommand {
  const { checkMinutes, checkOutputCharacters } = machine.project(use.origin).settings
  return projectCommands(machine, { ...use, timeoutMinutes: checkMinutes, outputCharacters: checkOutputCharacters })
}

/** Where a stored path of the person's checkout is now. It is the same path unless the repository has moved. */
export function whereIs(machine: Pick<Machine, 'project'>, path: string): string {
  return presentPath(machine.project(path).worktrees, path)
}

/** The directory that the work is in, from the top of its checkout. */
export function directoryOf({ machine, origin }: Use): string {
  const present = realPath(whereIs(machine, origin))
  return relative(checkoutAround(present) ?? present, present)
}
