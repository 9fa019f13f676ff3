import { clip } from '../../../lib/text.ts'
import type { HubEvent } from '../../../protocol/events.ts'
import type { Alert, WebhookPayload } from '../../../protocol/features/webhooks/webhook.ts'

/** The events of the log from which each alert is made. */
export const SOURCES: Record<Alert, HubEvent['type'][]> = {
  agent_question: ['approval.opened', 'message.posted'],
  agent_spiraling: ['escalation.opened'],
  agent_error: ['agent.failed'],
  agent_complete: ['message.posted'],
  agent_timeout: ['supervision.found'],
  approval_requested: ['approval.opened'],
  budget_warning: ['budget.warned'],
  budget_exhausted: ['escalation.opened'],
  quota_reached: ['escalation.opened'],
}

const TEXT_CHARACTERS = 4000

type Worded = [type: Alert, agent: string | null, text: string]

/**
 * What a webhook that subscribes to `wanted` is sent for one event.
 * `forPeople` says that a message is an agent's question or last word to someone who is not an agent.
 */
export function payloadsOf(event: HubEvent, wanted: readonly string[], forPeople: boolean): WebhookPayload[] {
  const { type, at: timestamp, ...data } = event
  const [alert, agent, words] = worded(event, forPeople) ?? []
  const text = clip(words ?? plainly(event), TEXT_CHARACTERS)
  return [
    ...(alert && wanted.includes(alert) ? [{ type: alert, timestamp, text, data: { agent, ...data } }] : []),
    ...(wanted.includes(type) ? [{ type, timestamp, text, data }] : []),
  ]
}

function worded(event: HubEvent, forPeople: boolean): Worded | undefined {
  switch (event.type) {
    case 'approval.opened': {
      const { id, agent, summary, questions } = event.approval
      if (!questions) return ['approval_requested', agent, `${agent} asks for approval (${id}): ${summary}`]
      return ['agent_question', agent, `${agent} asks (${id}): ${questions.map(({ question }) => question).join(' ')}`]
    }
    case 'message.posted': {
      const { author, kind, channel, text } = event.message
      if (!forPeople) return undefined
      if (kind === 'answer') return ['agent_complete', author, `${author} answered in ${channel ?? 'a DM'}: ${text}`]
      return ['agent_question', author, `${author} asks in ${channel ?? 'a DM'}: ${text}`]
    }
    case 'escalation.opened': {
      const { kind, agent, reason } = event.escalation
      if (kind === 'stuck') return ['agent_spiraling', agent, `${agent} is stuck, and has been paused. ${reason}`]
      if (kind === 'budget' || kind === 'share') return ['budget_exhausted', agent, `Messages are held: ${reason}.`]
      return ['quota_reached', agent, `${agent} and the agents on its account are held: ${reason}.`]
    }
    case 'supervision.found': {
      const { agent, source, action, text } = event.finding
      const isTimeout = (source === 'silence' || source === 'long-call') && action !== 'none'
      return isTimeout ? ['agent_timeout', agent, `${agent}: ${text}`] : undefined
    }
    case 'agent.failed':
      return ['agent_error', event.agent, event.text]
    case 'budget.warned':
      return ['budget_warning', event.budget.agent, event.text]
    default:
      return undefined
  }
}

function plainly(event: HubEvent): string {
  if (event.type === 'message.posted') {
    const { author, channel, text } = event.message
    return `${author} in ${channel ?? 'a DM'}: ${text}`
  }
  const { type, seq: _seq, at: _at, ...fields } = event
  return `${type} ${JSON.stringify(fields)}`
}
