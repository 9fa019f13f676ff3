import type { AgentRole } from '../../protocol/core/role.ts'
import type { Settings } from '../../protocol/settings.ts'

export interface Project {
  root: string
  settings: Settings
  roles: { get(name: string): AgentRole }
  trusted: boolean
  worktrees: string
  warnings: string[]
}
