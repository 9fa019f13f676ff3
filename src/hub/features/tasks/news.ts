import { clip } from '../../../lib/text.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { conversationAt } from '../../core/channels/conversations.ts'
import { createDeliveries } from '../../core/deliveries/create.ts'
import { getMember, isMachinery } from '../../core/members.ts'
import { postNotice } from '../../core/messages/notices.ts'
import type { Caller, Tx } from '../../core/scope.ts'
import { originOf } from '../../core/turns/origin.ts'
import { taskId } from './records.ts'
import type { TaskRow } from './tables.ts'

const QUOTED_CHARACTERS = 4000

/** What the news asks of its reader: to do the task, to look into something, or nothing. */
type Wanted = 'work' | 'check' | 'nothing'

export interface News {
  task: TaskRow
  /** A member id. */
  to: string
  wanted: Wanted
  /** The rest of a sentence that starts with the task. */
  says: string
  note?: string | undefined
  /** An agent that unblocks its own next task has to be woken for it too. Nobody else is told of their own doing. */
  evenToActor?: boolean
}

/** Says in the task's channel what happened to it, and wakes the one member who has to know. */
export async function tellOfTask(tx: Tx, actor: Caller, news: News): Promise<void> {
  const { task, to, wanted, says, note, evenToActor } = news
  if (task.managed || (to === actor.id && !(evenToActor && actor.kind === 'agent'))) return
  const member = await getMember(tx, to)
  if (member.archived_at !== null || isMachinery(member)) return

  const { rights: actorRights, hop, chain } = await originOf(tx, actor, undefined)
  const lines = [
    `${member.name}: ${taskId.format(task.id)} ${quote(task.title)} ${says}.`,
    note && `${actor.name} says: ${quote(note)}`,
    wanted === 'work' && task.body !== '' && `The task: ${quote(clip(task.body, QUOTED_CHARACTERS))}`,
  ]
  const conversation = await conversationAt(tx, { channel_id: task.channel_id, thread_id: null })
  const notice = await postNotice(tx, conversation, lines.filter(Boolean).join('\n'), { hop, ...(chain && { chain }) })

  // Words from a read-only turn never come with the right to change files.
  const mayWrite = wanted === 'work' && task.rights === 'write' && (!note || actorRights === 'write')
  const intent = wanted === 'nothing' ? 'fyi' : mayWrite ? 'task' : 'question'
  const asked = intent !== 'fyi' && member.kind === 'agent'
  await createDeliveries(tx, notice, conversation, [
    { member, cause: 'task', intent, rights: mayWrite ? 'write' : 'read', asked },
  ])
}

/** The news that a task waits for nothing any more: for its owner, or if it has none, for its author. */
export function unblocked(task: TaskRow, because: string): News {
  return task.owner_id
    ? { task, to: task.owner_id, wanted: 'work', says: `is yours and no longer blocked: ${because}`, evenToActor: true }
    : { task, to: task.author_id, wanted: 'nothing', says: `is ready to be claimed: ${because}` }
}
