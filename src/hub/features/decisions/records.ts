import { isoTime } from '../../../lib/time.ts'
import type { Thread } from '../../../protocol/core/records.ts'
import type { Decision } from '../../../protocol/features/decisions/decision.ts'
import { dmOf, withDmNames } from '../../core/channels/dm-names.ts'
import { loadTags } from '../../core/channels/threads.ts'
import { messageId, threadId } from '../../core/ids.ts'
import type { Scope } from '../../core/scope.ts'
import type { DecisionRow } from './tables.ts'

export function selectDecisions({ db }: Scope) {
  return db
    .selectFrom('decisions')
    .innerJoin('threads', 'threads.id', 'decisions.thread_id')
    .innerJoin('channels', 'channels.id', 'threads.channel_id')
    .innerJoin('messages', 'messages.seq', 'decisions.message_seq')
    .innerJoin('members as author', 'author.id', 'messages.author_id')
    .innerJoin('members as decider', 'decider.id', 'decisions.decided_by')
    .$call(withDmNames)
    .selectAll('decisions')
    .select(['threads.title', 'threads.supersedes', 'messages.text', 'messages.details', 'messages.artifacts'])
    .select(['channels.name as channel', 'author.name as author', 'decider.name as decider'])
}

type Joined = Awaited<ReturnType<ReturnType<typeof selectDecisions>['execute']>>[number]

export async function toDecisions(scope: Scope, rows: Joined[]): Promise<Decision[]> {
  const ids = rows.map((row) => row.thread_id)
  const [tagsOf, reviewsOf] = [await loadTags(scope, ids), await loadReviews(scope, ids)]
  return rows.map(({ thread_id, channel, title, text, details, author, ...row }) => ({
    threadId: threadId.format(thread_id),
    messageId: messageId.format(row.message_seq),
    channel,
    dm: dmOf(row),
    title,
    tags: tagsOf(thread_id),
    text,
    details,
    artifacts: artifactsOf(row),
    author,
    decidedBy: row.decider,
    decidedAt: isoTime(row.decided_at),
    superseded: row.superseded_by !== null,
    supersededBy: threadId.formatOrNull(row.superseded_by),
    supersedes: threadId.formatOrNull(row.supersedes),
    underReview: reviewsOf(thread_id).length > 0,
    reviewedIn: reviewsOf(thread_id).map(threadId.format),
  }))
}

/** Loads the open threads that would supersede these at once, and gives a way to look them up. */
async function loadReviews({ db }: Scope, ids: number[]): Promise<(id: number) => number[]> {
  const open = db.selectFrom('threads').select(['id', 'supersedes']).where('state', '=', 'open')
  const rows = ids.length > 0 ? await open.where('supersedes', 'in', ids).execute() : []
  return (id) => rows.flatMap((row) => (row.supersedes === id ? row.id : [])).sort((a, b) => a - b)
}

/** Adds to decided threads what decided them, and whether that still stands. */
export async function withDecisions(scope: Scope, threads: Thread[]): Promise<Thread[]> {
  const ids = threads.flatMap(({ id, state }) => (state === 'decided' ? threadId.parse(id) : []))
  if (ids.length === 0) return threads
  const decisions = await toDecisions(scope, await selectDecisions(scope).where('threads.id', 'in', ids).execute())
  return threads.map((thread) => {
    const found = decisions.find((decision) => decision.threadId === thread.id)
    if (!found) return thread
    return { ...thread, decision: found.messageId, supersededBy: found.supersededBy, underReview: found.underReview }
  })
}

export function artifactsOf({ artifacts }: { artifacts: string | null }): string[] {
  return JSON.parse(artifacts ?? '[]') as string[]
}

export async function viewDecision(scope: Scope, thread: number): Promise<Decision> {
  const rows = await selectDecisions(scope).where('decisions.thread_id', '=', thread).execute()
  const [decision] = await toDecisions(scope, rows)
  if (!decision) throw threadId.missing(threadId.format(thread))
  return decision
}

/** The decision that stands now in the lineage of a decided thread. */
export function currentAfter({ db }: Scope, thread: number): Promise<DecisionRow> {
  return db
    .selectFrom('decisions')
    .selectAll()
    .where('lineage', '=', db.selectFrom('decisions').select('lineage').where('thread_id', '=', thread))
    .where('superseded_by', 'is', null)
    .executeTakeFirstOrThrow()
}

/** The directories that an absolute path may start with: projects, and agents' checkouts. */
export async function knownRoots({ db }: Scope): Promise<string[]> {
  const checkouts = db.selectFrom('agents').select('checkout as root')
  const rows = await checkouts.union(db.selectFrom('projects').select('root')).execute()
  return rows.flatMap(({ root }) => root ?? [])
}
