import type { AgentSpec } from './agent.ts'
import type { WakePolicy } from './fields.ts'

/** What a role may settle for an agent that was not told otherwise. */
export const ROLE_OPTIONS = [
  'harness',
  'acpCommand',
  'model',
  'effort',
  'permissions',
  'permissionMode',
  'cacheTtl',
  'env',
  'maySpawn',
  'steerCompact',
  'handoffAt',
] as const

export interface AgentRole extends Partial<Pick<AgentSpec, (typeof ROLE_OPTIONS)[number]>> {
  name: string
  source: 'bundled' | 'global' | 'project'
  path: string
  description?: string | undefined
  channels?: string[] | undefined
  wake?: WakePolicy | undefined
  /** Added to the agent's instructions. */
  text: string
  /** What its file asked for and did not get. */
  warnings: string[]
}
