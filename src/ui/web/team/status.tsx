import type { Agent } from '../../../protocol/core/agent.ts'
import { formatTokens } from '../../../protocol/features/spend/wording.ts'
import type { RosterEntry } from '../../model/roster.ts'
import type { Tone } from '../../model/work/runs.ts'
import { Meter, Status } from '../parts/marks.tsx'

const TONES: Partial<Record<Agent['status'], Tone>> = {
  idle: 'good',
  starting: 'busy',
  working: 'busy',
  held: 'needs',
  compacting: 'busy',
  waiting: 'needs',
  failed: 'bad',
}
const NEARLY_FULL = 0.8

export function AgentStatus({ status }: Pick<Agent, 'status'>) {
  return <Status tone={TONES[status] ?? 'plain'}>{status}</Status>
}

export function ContextFill({ agent: { name, contextFill, contextTokens } }: { agent: RosterEntry }) {
  if (contextTokens === undefined) return null
  const tokens = `${formatTokens(contextTokens)} tokens`
  if (contextFill === undefined) return tokens
  return (
    <span className="row fill" title={`Context: ${tokens}`}>
      <Meter fraction={contextFill} label={`Context of ${name}`} warns={contextFill >= NEARLY_FULL} />
      {Math.round(contextFill * 100)}%
    </span>
  )
}
