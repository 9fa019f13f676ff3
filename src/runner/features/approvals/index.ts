import type { RunnerFeature } from '../../core/feature.ts'
import { ApprovalRelay } from './relay.ts'

export const approvals: RunnerFeature = { session: (agent) => new ApprovalRelay(agent) }
