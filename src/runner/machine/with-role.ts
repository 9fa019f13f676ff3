import type { AgentSpec } from '../../protocol/core/agent.ts'
import type { AgentRole } from '../../protocol/core/role.ts'
import type { Project } from './project.ts'

export function roleOf({ role }: Pick<AgentSpec, 'role'>, { roles }: Pick<Project, 'roles'>): AgentRole | undefined {
  return role === undefined ? undefined : roles.get(role)
}

/** A spec with its gaps filled from its role. */
export function withRole(spec: AgentSpec, role: AgentRole | undefined): AgentSpec {
  if (!role) return spec
  // A role that names a harness gives that harness's words to it alone.
  const words = (role.harness ?? spec.harness) === spec.harness ? role : undefined
  return {
    ...spec,
    acpCommand: spec.acpCommand ?? words?.acpCommand,
    model: spec.model ?? words?.model,
    effort: spec.effort ?? words?.effort,
    permissions: spec.permissions ?? role.permissions,
    // A mode takes the place of `permissions`, so a role's must not undo those that the agent was given.
    permissionMode: spec.permissionMode ?? (spec.permissions ? undefined : words?.permissionMode),
    cacheTtl: spec.cacheTtl ?? role.cacheTtl,
    env: { ...role.env, ...spec.env },
    maySpawn: spec.maySpawn ?? role.maySpawn,
    steerCompact: spec.steerCompact ?? role.steerCompact,
    handoffAt: spec.handoffAt ?? role.handoffAt,
  }
}
