import { clip } from '../../../lib/text.ts'
import { Envelopes } from '../../../protocol/core/envelope.ts'
import type { Message } from '../../../protocol/core/records.ts'
import type { AgentContext, RunnerFeature, SessionHooks } from '../../core/feature.ts'

const CHARACTERS = 4000

/** Tells an agent, when it is woken for something else, of messages that were edited or deleted after it saw them. */
export const edits: RunnerFeature = { session: tellOfCorrections }

function tellOfCorrections({ hub }: AgentContext): SessionHooks {
  /** By prompt. A correction counts as heard only once the harness has taken its prompt in. */
  const handed = new Map<string, number[]>()
  return {
    async section({ wake: { corrections = [], deliveries, turn }, prompts }) {
      const envelopes = new Envelopes(turn.member)
      const messages = corrections
        .map(({ message }) => message)
        .filter(({ id }) => !deliveries.some(({ message }) => message.id === id))
        .map((message) => envelopes.wrap(gist(message)))
      return messages.length > 0 ? prompts('corrections', { messages: messages.join('\n') }) : undefined
    },
    onTurnStarted: () => handed.clear(),
    onPrompt(promptId, { wake: { corrections = [] } }) {
      const ids = corrections.map(({ id }) => id)
      if (ids.length > 0) handed.set(promptId, ids)
      return undefined
    },
    async observe(event) {
      const ids = event.type === 'received' && handed.get(event.promptId)
      if (ids) await hub('corrections.heard', { ids })
    },
  }
}

function gist(message: Message): Message {
  return { ...message, text: clip(message.text, CHARACTERS), details: null, action: null, artifacts: [] }
}
