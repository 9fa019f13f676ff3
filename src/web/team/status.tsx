import type { Agent } from '../../protocol/agent.ts'
import type { RosterEntry } from '../../room/roster.ts'
import type { Tone } from '../../room/work/runs.ts'
import { Meter, Status } from '../parts/marks.tsx'

const TONES: Partial<Record<Agent['status'], Tone>> = {
  idle: 'good',
  starting: 'busy',
  working: 'busy',
  compacting: 'busy',
  waiting: 'needs',
  failed: 'bad',
}
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' })

export function AgentStatus({ status }: Pick<Agent, 'status'>) {
  return <Status tone={TONES[status] ?? 'plain'}>{status}</Status>
}

export function ContextFill({ agent: { name, contextFill, contextTokens } }: { agent: RosterEntry }) {
  if (contextTokens === undefined) return null
  const tokens = `${COMPACT.format(contextTokens)} tokens`
  if (contextFill === undefined) return tokens
  return (
    <span className="row fill" title={`Context: ${tokens}`}>
      <Meter fraction={contextFill} label={`Context of ${name}`} />
      {Math.round(contextFill * 100)}%
    </span>
  )
}
