import type { Whose } from '../../../protocol/features/memory/memory.ts'
import type { AgentContext } from '../../core/feature.ts'

export function whoseOf({ memberId, spec }: AgentContext): Whose {
  return { agentId: memberId, directory: spec.origin ?? spec.cwd, role: spec.role, shared: spec.memory === 'shared' }
}
