import { clip } from '../../../lib/text.ts'
import { NICK_CHARACTERS } from '../../../protocol/core/names.ts'
import { dmPeerId } from '../../core/channels/conversations.ts'
import type { Consume } from '../../core/feature.ts'
import { findPlaced, isAttended } from '../../core/hosts/agents.ts'
import { findMember } from '../../core/members.ts'
import type { Post } from '../../core/message-types.ts'
import { postNotice } from '../../core/messages/notices.ts'
import type { Scope } from '../../core/scope.ts'
import { haltTurn } from '../../core/turns/halt.ts'
import { runningTurn } from '../../core/turns/records.ts'
import { stuckEscalationOf } from '../escalations/records.ts'
import { release } from './release.ts'

const NICK = `[${NICK_CHARACTERS}]{1,64}`
const ORDER = new RegExp(`^\\s*(?:(?:@(${NICK})[:,]?|(${NICK})[:,])\\s+)?(resume|abort)(?:$|[\\s.!,:;]+)`, 'i')

/**
 * Whether a message is a person's `@name resume` or `@name abort`; in a DM the word is enough. If so the hub consumes
 * it. With nothing to resume or abort it is an ordinary message, since "resume" is also a fair thing to ask of an agent.
 */
export async function asControlReply(scope: Scope, { author, conversation, text }: Post): Promise<Consume | undefined> {
  const match = author.kind === 'human' ? ORDER.exec(text) : null
  const name = match && (match[1] ?? match[2] ?? dmPeerId(conversation.channel, author.id))
  const member = name ? await findMember(scope, name) : undefined
  const agent = member && (await findPlaced(scope, member.id))
  if (!match || !member || !agent) return undefined

  const action = match[3]?.toLowerCase() === 'abort' ? 'abort' : 'resume'
  const note = clip(text.slice(match[0].length).trim(), 4000)
  const isStuck = (await stuckEscalationOf(scope, member.id)) !== undefined
  const turn = action === 'abort' && !isAttended(agent.terminal) ? await runningTurn(scope, member.id) : undefined
  if (!isStuck && (note !== '' || (action === 'resume' ? !agent.paused : !turn))) return undefined

  return async (tx) => {
    if (isStuck ? author.role === 'guest' : author.role !== 'owner') {
      const refusal = `Only ${isStuck ? 'a person who has signed in' : 'an owner'} can ${action} ${member.name}.`
      await postNotice(tx, conversation, refusal)
      return [refusal]
    }
    if (turn && !isStuck) await haltTurn(tx, turn, `${author.name} aborted that work`)
    else await release(tx, agent, { by: author, action, note })
    return []
  }
}
