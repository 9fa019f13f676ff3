import { z } from 'zod'
import { seconds } from '../../core/settings/values.ts'

export const hubWide = {
  approvalTimeoutSeconds: seconds
    .default(300)
    .describe('How long a request waits before `on_approval_timeout` applies'),
  onApprovalTimeout: z
    .enum(['remind', 'deny', 'terminal'])
    .default('remind')
    .describe('`remind` and keep waiting, `deny`, or leave it to the `terminal` where there is one'),
  lateAnswerSeconds: seconds.default(60).describe('How long after a request closes an answer must give its id'),
  overseerPatienceSeconds: seconds.default(15).describe('How long an agent overseer has to take a request in'),
}
