import { z } from 'zod'
import { onCode } from '../../../protocol/core/errors.ts'
import { LIMITS } from '../../../protocol/core/limits.ts'
import type { Decision } from '../../../protocol/features/decisions/decision.ts'
import { looksLikePath } from '../../../protocol/features/decisions/wording.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { visibleChannels } from '../../core/audience.ts'
import { readable } from '../../core/channels/conversations.ts'
import { findAgent, specOf } from '../../core/hosts/agents.ts'
import { callHost, liveRunnerOf } from '../../core/hosts/calls.ts'
import type { Call, Caller, Scope } from '../../core/scope.ts'
import { knownRoots, selectDecisions, toDecisions } from './records.ts'
import { type Lookup, lookupsFor, plainPath } from './terms.ts'

/** Counting stops here, so that a common word costs no more in a long history than in a short one. */
const COMMON = 200
const MAX_TERMS = 24

interface Search {
  scope: Scope
  viewer: Caller
  channelId: string | undefined
  limit: number
}

export async function why(call: Call, input: Parsed<'decisions.why'>): Promise<Decision[]> {
  const { query, limit } = input
  const names = input.paths ?? (looksLikePath(query) ? await namesFromRunner(call, query.trim()) : [])
  const scope = call.read()
  const conversation = input.in ? await readable(scope, call.caller, input.in) : undefined
  if (input.in && !conversation) return []
  const search = { scope, viewer: call.caller, channelId: conversation?.channel.id, limit }

  const isPath = looksLikePath(query)
  const given = [query, ...names]
  const roots = given.some((path) => path.includes('/')) ? await knownRoots(scope) : []
  const paths = [...new Set(given.map((path) => plainPath(path, roots)))]

  const found = new Set<number>()
  for (const group of lookupsFor(query, paths, isPath)) {
    for (const lookup of group) {
      if (found.size < limit) for (const lineage of await lineagesFor(search, lookup)) found.add(lineage)
    }
    if (found.size > 0) break
  }
  return inOrder(scope, [...found].slice(0, limit))
}

/** The hub has no git, so an agent's runner says what a file has been called. Without it the path stands alone. */
async function namesFromRunner(call: Call, path: string): Promise<string[]> {
  const agent = call.caller.viaSession ? await findAgent(call.read(), call.caller.id) : undefined
  const runner = await liveRunnerOf(call.read(), agent)
  if (!agent || !runner) return []
  const asked = callHost(call, runner, { kind: 'renames', cwd: specOf(agent).cwd, path })
  return z.array(z.string()).parse(await asked.catch(onCode(['timeout', 'storage_failed'], () => [])))
}

async function lineagesFor(search: Search, lookup: Lookup): Promise<number[]> {
  if ('any' in lookup) {
    const found: number[] = []
    // One term at a time, since each is read in order from the index and can stop early.
    for (const term of await present(search.scope, lookup.any)) found.push(...(await holding(search, term, [])))
    return found.sort((a, b) => b - a)
  }
  const terms = ('all' in lookup ? lookup.all : lookup.most).slice(0, MAX_TERMS)
  const known = await present(search.scope, terms)
  const isEnough = 'all' in lookup ? known.length === terms.length : known.length > terms.length / 2
  const [rarest, ...others] = isEnough ? known : []
  return rarest ? holding(search, rarest, others) : []
}

/** Those of the terms that any lineage has, rarest first. */
async function present({ db }: Scope, terms: string[]): Promise<string[]> {
  const counted: { term: string; uses: number }[] = []
  for (const term of new Set(terms)) {
    const some = db.selectFrom('decision_terms').select('lineage').where('term', '=', term).limit(COMMON)
    const { uses } = await db
      .selectFrom(some.as('some'))
      .select((eb) => eb.fn.countAll<number>().as('uses'))
      .executeTakeFirstOrThrow()
    if (uses > 0) counted.push({ term, uses })
  }
  return counted.sort((a, b) => a.uses - b.uses).map(({ term }) => term)
}

/** The newest lineages that have all of these terms. */
async function holding({ scope, viewer, channelId, limit }: Search, first: string, others: string[]) {
  let query = scope.db
    .selectFrom('decision_terms as hit')
    .innerJoin('threads', 'threads.id', 'hit.lineage')
    .innerJoin('channels', 'channels.id', 'threads.channel_id')
    .select('hit.lineage')
    .where('hit.term', '=', first)
    .where(visibleChannels(viewer))
  if (channelId) query = query.where('channels.id', '=', channelId)
  for (const term of others) {
    query = query.where(({ exists, selectFrom }) =>
      exists(
        selectFrom('decision_terms').select('lineage').where('term', '=', term).whereRef('lineage', '=', 'hit.lineage'),
      ),
    )
  }
  return (await query.orderBy('hit.lineage', 'desc').limit(limit).execute()).map(({ lineage }) => lineage)
}

async function inOrder(scope: Scope, lineages: number[]): Promise<Decision[]> {
  if (lineages.length === 0) return []
  const rows = await selectDecisions(scope).where('lineage', 'in', lineages).execute()
  rows.sort((a, b) => lineages.indexOf(a.lineage) - lineages.indexOf(b.lineage) || b.position - a.position)
  return toDecisions(scope, rows.slice(0, LIMITS.listItems))
}
