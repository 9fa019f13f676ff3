import { sql } from 'kysely'
import type { Decision } from '../../../protocol/features/decisions/decision.ts'
import type { MessageRow } from '../../../store/schema.ts'
import { threadId } from '../../core/ids.ts'
import type { Tx } from '../../core/scope.ts'
import { artifactsOf, knownRoots } from './records.ts'
import { plainPath, termsOf } from './terms.ts'

const MESSAGES_READ = 1000
const CHARACTERS_A_MESSAGE = 4000
const TERMS_A_STATEMENT = 400

/** A decided thread never changes, so it is indexed once, and again only if some of it is erased. */
export async function indexDecision(tx: Tx, lineage: number, decision: Decision, message: MessageRow): Promise<void> {
  const thread = threadId.parse(decision.threadId)
  const said = tx.db
    .selectFrom('messages')
    .select('artifacts')
    .select(sql<string>`substr(text || ' ' || coalesce(details, ''), 1, ${sql.lit(CHARACTERS_A_MESSAGE)})`.as('text'))
    .where('channel_id', '=', message.channel_id)
    .where('kind', '!=', 'notice')
  const messages = [
    // For an answer on a main line, the question is all the discussion that there is.
    ...(message.reply_to === null ? [] : await said.where('seq', '=', message.reply_to).execute()),
    ...(await said.where('thread_id', '=', thread).orderBy('seq').limit(MESSAGES_READ).execute()),
  ]
  const roots = await knownRoots(tx)
  const artifacts = new Set([...decision.artifacts, ...messages.flatMap(artifactsOf)])
  const terms = termsOf({
    heading: `${decision.title} ${decision.text}`,
    discussion: [decision.details, ...messages.map(({ text }) => text)].join(' '),
    tags: decision.tags,
    paths: [...artifacts].map((artifact) => plainPath(artifact, roots)),
  })
  for (let from = 0; from < terms.length; from += TERMS_A_STATEMENT) {
    await tx.db
      .insertInto('decision_terms')
      .values(terms.slice(from, from + TERMS_A_STATEMENT).map((term) => ({ term, lineage })))
      .onConflict((conflict) => conflict.doNothing())
      .execute()
  }
}
