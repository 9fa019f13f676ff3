import { storable } from '../../../lib/text.ts'
import { projectNames } from '../../../protocol/core/project-names.ts'
import { type Actor, spelt, type WatchSignal } from '../../../protocol/features/watches/watch.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { ensureChannel, join } from '../../core/channels/channels.ts'
import { post } from '../../core/deliveries/post.ts'
import { move, openDeliveries } from '../../core/deliveries/records.ts'
import { findAgent, RUNNING } from '../../core/hosts/agents.ts'
import { findMember, getMember, outsider } from '../../core/members.ts'
import { insertMessage } from '../../core/messages/records.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { command, findWorkflow } from '../workflows/records.ts'
import { destinations, removeWatch, updateWatch, watchesOf } from './records.ts'
import type { DispatcherRow, WatchRow } from './tables.ts'
import { nameOf, type Told, told } from './wording.ts'

/** Posts what a poll found and moves the cursor past it. Both commit or neither does, so nothing is lost or doubled. */
export async function report(tx: Tx, dispatcher: DispatcherRow, row: WatchRow, input: Parsed<'watches.report'>) {
  const { kind, repo, target, consumer } = row
  const workflow = consumer === null ? undefined : await findWorkflow(tx, consumer)
  if (workflow?.activity === 'ended') return removeWatch(tx, dispatcher, row)
  const { events, issues } = input
  const channels = destinations(row, issues)
  await updateWatch(tx, row, {
    progress: JSON.stringify(input.cursor),
    revision: row.revision + 1,
    failures: 0,
    error: null,
  })
  if (row.failures >= tx.settings.watchFailures && !(await isReported(tx, row, row.error)))
    await tellLeads(tx, dispatcher, `The dispatcher can read ${nameOf(row)} again.`)
  if (row.progress === 'null') await bringIn(tx, await getMember(tx, row.added_by), channels)

  for (const event of events) {
    const telling = told(row, event)
    const actor = telling.actor && !consumer ? await whoActs(tx, row, telling.actor, issues) : undefined
    for (const [at, channel] of channels.entries())
      await say(
        tx,
        dispatcher,
        channel,
        { ...telling, routine: event.type !== 'remark' && (await getMember(tx, row.added_by)).kind === 'service' },
        at === 0 ? actor : undefined,
      )
    if (workflow) await command(tx, workflow, 'watch', { subject: { kind, repo, target }, event } satisfies WatchSignal)
  }
  if (!consumer && events.some(({ type }) => type === 'merged')) await removeWatch(tx, dispatcher, row)
  await clearInbox(tx, dispatcher)
}

/** A watch that has never worked is reported at once, since it was probably mistyped. Any other gets a few tries. */
export async function recordFailure(tx: Tx, dispatcher: DispatcherRow, row: WatchRow, error: string): Promise<void> {
  const { watchFailures } = tx.settings
  const failures = Math.max(row.failures + 1, row.progress === 'null' ? watchFailures : 0)
  await updateWatch(tx, row, { failures, error, revision: row.revision + 1 })
  if (failures < watchFailures || row.failures >= watchFailures || (await isReported(tx, row, error))) return
  const text = `Cannot read ${nameOf(row)}: ${error}\nIt is tried again; \`bullpen watch list\` shows all that fail. To drop it: \`bullpen unwatch ${spelt(row)}\`.`
  await tellLeads(tx, dispatcher, text)
}

/** An outage is told of once, not once for each watch. */
async function isReported(scope: Scope, row: WatchRow, error: string | null): Promise<boolean> {
  const others = (await watchesOf(scope, row.project)).filter(({ id }) => id !== row.id)
  return others.some((other) => other.error === error && other.failures >= scope.settings.watchFailures)
}

/** Answers and mentions reach a dispatcher like any member, and it has nothing to do about them. */
export async function clearInbox(tx: Tx, { member_id }: DispatcherRow): Promise<void> {
  for (const delivery of await openDeliveries(tx, member_id).execute())
    await move(tx, delivery, { step: 'settle', note: 'taken by the dispatcher' }, { owed: 0 })
}

function tellLeads(tx: Tx, dispatcher: DispatcherRow, text: string): Promise<void> {
  return say(tx, dispatcher, projectNames(dispatcher.project).leads, { text })
}

async function bringIn(tx: Tx, member: MemberRow, channels: string[]): Promise<void> {
  if (member.kind === 'service' || member.archived_at !== null) return
  for (const channel of channels) await join(tx, await ensureChannel(tx, channel), member)
}

/** Names in a forge's text are not mentions: the only member that is addressed is `actor`. */
async function say(
  tx: Tx,
  dispatcher: DispatcherRow,
  name: string,
  telling: Told & { routine?: boolean },
  actor?: MemberRow,
): Promise<void> {
  const channel = await ensureChannel(tx, name)
  const self = await getMember(tx, dispatcher.member_id)
  await join(tx, channel, self)
  const draft = {
    conversation: { channel, thread: null },
    text: storable(actor ? `@${actor.name} ${telling.text}` : telling.text),
    details: telling.details && storable(telling.details),
    // A milestone acts on the news that it asked for, and says when it needs a person.
    routine: telling.routine ?? false,
  }
  if (telling.outside) {
    await insertMessage(tx, {
      ...draft,
      author: await outsider(tx, projectNames(dispatcher.project).outside),
      kind: 'message',
      intent: 'fyi',
    })
    return
  }
  const mentions = actor ? [{ spellings: [actor.name], explicit: true }] : []
  await post(tx, { ...draft, author: self, intent: actor ? 'task' : 'fyi', rights: 'write', mentions, answers: [] })
}

/** The issue's own agent in that role; failing that, the agent that asked for the watch, and then the lead. */
async function whoActs(scope: Scope, row: WatchRow, actor: Actor, issues: number[]): Promise<MemberRow | undefined> {
  const names = projectNames(row.project, row.repo_in_names)
  const candidates = {
    worker: [...issues.map(names.worker), row.added_by, names.lead],
    reviewer: issues.map(names.reviewer),
    lead: [names.lead, row.added_by],
  }
  for (const candidate of candidates[actor]) {
    const member = await findMember(scope, candidate)
    if (member?.kind !== 'agent' || member.archived_at !== null) continue
    const agent = await findAgent(scope, member.id)
    if (!agent || RUNNING.includes(agent.state)) return member
  }
  return undefined
}
