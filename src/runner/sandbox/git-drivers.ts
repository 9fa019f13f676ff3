import { shellWord } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Grant } from '../../protocol/core/grant.ts'
import type { Confine } from '../../workspace/git/drivers.ts'
import { placeOf } from '../../workspace/git/private/places.ts'
import { DriverSandboxes } from '../../workspace/sandbox/for-drivers.ts'
import { type Policy, policyFor } from '../../workspace/sandbox/policy.ts'
import { isGranted } from '../../workspace/sandbox/prefixes.ts'
import { describeObstacle, probeSandbox } from '../../workspace/sandbox/probe.ts'
import { type Workspace, workspaceAt } from '../../workspace/sandbox/workspace.ts'
import { harnessEnvironment } from '../machine/environment.ts'
import type { Grants } from '../machine/grants.ts'
import type { Machine } from '../machine/machine.ts'
import type { Project } from '../machine/project.ts'

export interface DriverHost
  extends Pick<Machine, 'env' | 'project' | 'secretPaths' | 'lockedPaths' | 'sandboxDirectories'> {
  /** Undefined if no hub can be asked. Then only the grants in settings count. */
  grants(): Promise<Grants | undefined>
}

/** One piece of work runs git many times over, and each asks about every driver that is set. */
const REMEMBERED_MS = 2000
const HUB_PATIENCE_MS = 5000

/** Runs the filters and merge drivers of Bullpen's own git where a project's checks would run. */
export function driverConfinement(host: DriverHost): Confine {
  const sandboxes = new DriverSandboxes(host.sandboxDirectories.sandboxes)
  const recent = new Map<string, Promise<Terms>>()
  return async (command, root, mayWrite) => {
    const terms = recent.get(root) ?? termsIn(host, root)
    if (!recent.has(root)) {
      recent.set(root, terms)
      setTimeout(() => recent.delete(root), REMEMBERED_MS).unref()
    }
    const { path, policy, refusal } = await terms
    const isLetOut = !policy || isGranted(policy.commands, command.replace(/"\$\{BULLPEN_DRIVER_\w\?\}"/g, 'file'))
    // Git itself runs with a shorter PATH.
    if (isLetOut) return `PATH=${shellWord(path)}; ${command}`
    if (!refusal) return sandboxes.wrap(command, policy, { path, mayWrite })
    // The person may cure it and try again at once.
    recent.delete(root)
    throw refusal
  }
}

interface Terms {
  path: string
  /** None where the owner has chosen to do without a sandbox. */
  policy?: Policy
  refusal?: BullpenError | undefined
}

async function termsIn(host: DriverHost, root: string): Promise<Terms> {
  const place = placeOf(root)
  const project = host.project(root)
  const env = harnessEnvironment(host.env, project.settings.env)
  const path = env.PATH ?? '/usr/bin:/bin'
  if (project.settings.permissions === 'full') return { path }
  const [obstacle, hub] = await Promise.all([probeSandbox(env), host.grants()])
  if (obstacle) hub?.forget()
  const status =
    obstacle && (await hub?.sandboxStatus(project, env, AbortSignal.timeout(HUB_PATIENCE_MS)).catch(() => undefined))
  if (status?.obstacle && status.hasConsent) return { path }

  // `workspaceAt` would also ready a worktree for an agent's git.
  const workspace: Workspace = place
    ? {
        project: project.root,
        root,
        cwd: root,
        nested: [],
        git: { admin: place.admin, common: place.common, hooks: [] },
      }
    : await workspaceAt(root, project.root, env)
  const grants = await grantsOf(project, hub)
  const policy = policyFor({ workspace, env, passed: Object.keys(project.settings.env), grants, own: host })
  const consent = 'An owner can consent to do without: bullpen grant add unsandboxed'
  return {
    path,
    policy,
    refusal: obstacle && new BullpenError('unavailable', `${describeObstacle(obstacle)}\n${consent}`),
  }
}

async function grantsOf(project: Project, hub: Grants | undefined): Promise<Grant[]> {
  return (
    (await hub?.of(project, AbortSignal.timeout(HUB_PATIENCE_MS)).catch(() => undefined)) ?? project.settings.grants
  )
}
