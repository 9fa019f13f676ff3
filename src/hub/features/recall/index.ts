import { clip } from '../../../lib/text.ts'
import type { operations } from '../../../protocol/features/recall/index.ts'
import type { Output } from '../../../protocol/operations.ts'
import { channelsOf } from '../../core/channels/channels.ts'
import type { Feature } from '../../core/feature.ts'
import { type Caller, reads, type Scope } from '../../core/scope.ts'
import { selectDecisions, toDecisions } from '../decisions/records.ts'
import { notesOf } from '../notes/index.ts'
import { tasksOf } from '../tasks/records.ts'

/** More than fit into a briefing of the usual size. */
const ITEMS = 50

export const recall: Feature<typeof operations> = { operations: { 'recall.get': reads(gather) } }

async function gather(scope: Scope, caller: Caller): Promise<Output<'recall.get'>> {
  const characters = scope.settings.knowledgeCharacters
  const tasks = await tasksOf(scope, caller.id, ITEMS)

  const channels = await channelsOf(scope, caller.id)
  const joined = scope.db.selectFrom('memberships').select('channel_id').where('member_id', '=', caller.id)
  const current = await selectDecisions(scope)
    .where('superseded_by', 'is', null)
    .where('channels.id', 'in', joined)
    .orderBy('decisions.thread_id', 'desc')
    .limit(ITEMS)
    .execute()
  const decisions = await toDecisions(scope, current)
  const pages = await Promise.all(channels.slice(0, ITEMS).map((channel) => notesOf(scope, channel)))

  return {
    tasks: tasks.map((task) => ({ ...task, body: clip(task.body, characters) })),
    decisions: decisions.map((one) => ({ ...one, text: clip(one.text, characters), details: null })),
    notes: pages.filter(({ text }) => text !== '').map((page) => ({ ...page, text: clip(page.text, characters) })),
    characters,
  }
}
