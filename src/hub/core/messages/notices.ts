import { ALERTS_CHANNEL, HUB_NAME } from '../../../protocol/core/names.ts'
import { getChannel } from '../channels/channels.ts'
import { getMember } from '../members.ts'
import type { Conversation, Lineage } from '../message-types.ts'
import type { Tx } from '../scope.ts'
import { insertMessage } from './records.ts'

/** Says something as the hub. Mentions and wake policies do not apply: a notice alone wakes nobody. */
export async function postNotice(tx: Tx, conversation: Conversation, text: string, lineage?: Lineage) {
  const author = await getMember(tx, HUB_NAME)
  return insertMessage(tx, { author, conversation, kind: 'notice', intent: 'fyi', text, lineage })
}

export async function alert(tx: Tx, text: string): Promise<void> {
  await postNotice(tx, { channel: await getChannel(tx, ALERTS_CHANNEL), thread: null }, text)
}
