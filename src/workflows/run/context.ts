import { join } from 'node:path'
import type { RunSetup } from '../../protocol/features/runs/run.ts'
import type { HubCall } from '../../runner/core/hub-call.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { projectCommands } from '../../runner/sandbox/project-commands.ts'
import type { Use } from '../../runner/worktrees/index.ts'
import type { Checks } from '../../workspace/checks/gate.ts'
import type { FileDiff } from '../../workspace/diff/diff.ts'
import type { RunCommand } from '../../workspace/exec/commands.ts'
import type { Link } from '../engine/link.ts'
import type { RunState, Workspace } from './state.ts'

/** What a run's effects have to work with. */
export interface Context extends Pick<RunSetup, 'goal' | 'project' | 'cwd' | 'checkout' | 'base'> {
  id: string
  threadId: string
  machine: Machine
  link: Link
  asRunner: HubCall
  /** The diff of the last tree that was checked, which spares the review from asking git again. */
  latest?: { tree: string; diff: FileDiff[] }
}

/** Shared between a run's checks, since all their output goes into each checkpoint. */
const OUTPUT_CHARACTERS = 48_000

function commandsOf({ id, machine, cwd }: Context, { settings }: RunState, signal: AbortSignal): RunCommand {
  return projectCommands(machine, {
    workflow: id,
    origin: cwd,
    permissions: settings.permissions,
    timeoutMinutes: settings.checkMinutes,
    outputCharacters: Math.min(settings.checkOutputCharacters, Math.floor(OUTPUT_CHARACTERS / settings.checks.length)),
    signal,
  })
}

/** A check that a person typed runs where they typed it; a package's own run in that package. */
export function checksOf(context: Context, state: RunState, signal: AbortSignal): Checks & { cwd: string } {
  const { root, cwd } = workspaceOf(state)
  const { checks: commands, checksFrom, checksIn = '' } = state.settings
  const run = commandsOf(context, state, signal)
  return { run, commands, root, cwd: checksFrom === 'request' ? cwd : join(root, checksIn) }
}

export function useOf({ id, machine, cwd }: Context, { settings }: RunState, signal: AbortSignal): Use {
  return { machine, origin: cwd, permissions: settings.permissions, signal, workflow: id }
}

export function workspaceOf({ workspace }: RunState): Workspace {
  if (!workspace) throw new Error('The run has no workspace yet.')
  return workspace
}
