import { relative } from 'node:path'
import { checkoutAround } from '../../lib/checkout.ts'
import type { Permissions } from '../../protocol/core/fields.ts'
import type { RunCommand } from '../../workspace/exec/commands.ts'
import { realPath } from '../../workspace/paths.ts'
import { presentPath } from '../../workspace/worktree/moves.ts'
import type { Machine } from '../machine/machine.ts'
import type { Project } from '../machine/project.ts'
import { type CommandOptions, projectCommands } from '../sandbox/project-commands.ts'

/** Who wants a worktree, and on what terms its commands run. */
export interface Use {
  machine: Machine
  /** The directory of the person's checkout that the work was started in. It may have moved since. */
  origin: string
  /** In a project of several repositories, the directory that holds them, and with them its settings and grants. */
  project?: string | undefined
  permissions: Permissions
  signal: AbortSignal
  /** The run or milestone, which is to stop and tell a person if the sandbox fails a command. */
  workflow?: string | undefined
}

/** The project's settings, with the checkout as its root. */
export function projectOf({ machine, origin, project }: Use): Project {
  const own = machine.project(origin)
  return project === undefined || project === own.root ? own : { ...machine.project(project), root: own.root }
}

/** Runs the project's commands, with the limits of its checks. */
export function commandsFor(use: Use, more: Pick<CommandOptions, 'keepsFiles'> = {}): RunCommand {
  const { checkMinutes: timeoutMinutes, checkOutputCharacters: outputCharacters } = projectOf(use).settings
  const origin = use.project ?? use.origin
  return projectCommands(use.machine, { ...use, ...more, origin, timeoutMinutes, outputCharacters })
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
