import { z } from 'zod'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Item, Labelling, NewIssue, Opened } from '../forge.ts'
import { unlessDeclined } from '../hosted/failures.ts'
import { type LinkedIssue, milestoneNamed } from '../hosted/milestones.ts'
import { dependenciesIn, marked } from '../notes.ts'
import { toSecond } from '../rules.ts'
import type { GitHubApi, Where } from './api.ts'
import { Authored, isOurs, loginOf, writeAccess } from './authors.ts'

const ISSUES = '/repos/{owner}/{repo}/issues'
const NEWEST_FIRST = { state: 'all', sort: 'created', direction: 'desc' }

/** These lists hold pull requests too. */
const Listed = Authored.extend({
  number: z.int(),
  title: z.string(),
  state: z.string(),
  updated_at: z.string(),
  labels: z.array(z.union([z.string(), z.object({ name: z.string().default('') }).transform(({ name }) => name)])),
  pull_request: z.unknown().optional(),
  repository_url: z.string(),
  issue_dependencies_summary: z.object({ total_blocked_by: z.int() }).nullish(),
})
type Listed = z.infer<typeof Listed>

export async function readMilestone(api: GitHubApi, where: Where, name: string): Promise<LinkedIssue[]> {
  const milestone = `${await milestoneNumber(api, where, name)}`
  const listed = await api.all(`GET ${ISSUES}`, { ...where, milestone, state: 'all', direction: 'asc' }, Listed)
  const mayWrite = writeAccess(api, where)
  const issues: LinkedIssue[] = []
  for (const issue of listed.filter(({ pull_request }) => !pull_request))
    issues.push(await toPlanned(api, where, issue, await mayWrite(issue)))
  return issues
}

export async function readIssue(api: GitHubApi, where: Where, number: number): Promise<LinkedIssue> {
  const issue = await unlessDeclined(
    api.rest(`GET ${ISSUES}/{issue_number}`, { ...where, issue_number: number }, Listed),
    404,
  )
  if (!issue || issue.pull_request)
    throw new BullpenError('not_found', `${where.owner}/${where.repo} has no issue ${number}.`)
  return toPlanned(api, where, issue, await writeAccess(api, where)(issue))
}

async function toPlanned(api: GitHubApi, where: Where, issue: Listed, trusted: boolean): Promise<LinkedIssue> {
  const { number, title, body, labels } = issue
  const linked = await blockers(api, where, issue)
  const own = linked.filter((other) => other.repository_url === issue.repository_url)
  const dependsOn = [...new Set([...own.map((other) => other.number), ...dependenciesIn(body)])]
  return {
    ...{ number, title, body, labels, trusted, url: issue.html_url, stamp: issue.updated_at },
    state: issue.state === 'open' ? 'open' : 'closed',
    dependsOn: dependsOn.filter((other) => other !== number),
    blockedElsewhere: linked
      .filter((other) => other.state === 'open' && !own.includes(other))
      .map((other) => `${other.repository_url.split('/').slice(-2).join('/')}#${other.number}`),
  }
}

export async function fileIssue(api: GitHubApi, where: Where, { key, title, body, milestone }: NewIssue) {
  // Search would be quicker, but its index lags behind.
  const ours = api.each(`GET ${ISSUES}`, { ...where, ...NEWEST_FIRST, creator: await api.viewer() }, Listed)
  for await (const issue of ours)
    if (await isOurs(api, issue, key)) return { number: issue.number, url: issue.html_url }
  const inMilestone = milestone === undefined ? {} : { milestone: await milestoneNumber(api, where, milestone) }
  const fields = { title: oneLine(title, 250), body: marked(key, body), ...inMilestone }
  const { number, html_url } = await api.rest(`POST ${ISSUES}`, { ...where, ...fields }, Listed)
  return { number, url: html_url }
}

export async function closeIssue(api: GitHubApi, where: Where, number: number): Promise<void> {
  const fields = { issue_number: number, state: 'closed', state_reason: 'completed' }
  // Whoever works from a fork may not close it.
  await unlessDeclined(api.rest(`PATCH ${ISSUES}/{issue_number}`, { ...where, ...fields }, z.unknown()), 403)
}

export async function readOpened(api: GitHubApi, where: Where, kind: Item['kind'], after: number | null) {
  const mayWrite = writeAccess(api, where)
  // By number, since one that is opened meanwhile pushes another on to the next page.
  const items = new Map<number, Opened>()
  let latest = after ?? 0
  for await (const listed of api.each(`GET ${ISSUES}`, { ...where, ...NEWEST_FIRST, per_page: 30 }, Listed)) {
    const { number, title } = listed
    latest = Math.max(latest, number)
    if (after === null || number <= after) break
    if (Boolean(listed.pull_request) !== (kind === 'pr')) continue
    const [trusted, own] = [await mayWrite(listed), await isOurs(api, listed)]
    items.set(number, { number, title, author: loginOf(listed), url: listed.html_url, trusted, own })
  }
  return { latest, items: [...items.values()].reverse() }
}

const IssueEvent = z.object({
  id: z.number().nullish(),
  event: z.string().nullish(),
  created_at: z.string().nullish(),
  actor: z.object({ login: z.string() }).nullish(),
  label: z.object({ name: z.string() }).nullish(),
})

export async function readLabelled(api: GitHubApi, where: Where, name: string, since: string): Promise<Labelling[]> {
  const mayWrite = writeAccess(api, where)
  const found: Labelling[] = []
  for (const issue of await api.all(`GET ${ISSUES}`, { ...where, labels: name, since: toSecond(since) }, Listed)) {
    const { number, title, body, html_url: url } = issue
    if (issue.pull_request) continue
    const events = await api.all(`GET ${ISSUES}/{issue_number}/events`, { ...where, issue_number: number }, IssueEvent)
    const last = events.findLast(
      ({ event, label }) => event === 'labeled' && label?.name.toLowerCase() === name.toLowerCase(),
    )
    if (!last || Date.parse(last.created_at ?? '') < Date.parse(toSecond(since))) continue
    const trusted = await mayWrite({ user: last.actor ?? null, body, html_url: url })
    found.push({ id: String(last.id), number, title, body, url, trusted })
  }
  return found
}

async function milestoneNumber(api: GitHubApi, where: Where, name: string): Promise<number> {
  const Milestone = z.object({ number: z.int(), title: z.string() })
  const all = await api.all('GET /repos/{owner}/{repo}/milestones', { ...where, state: 'all' }, Milestone)
  return milestoneNamed(all, name, `${where.owner}/${where.repo}`).number
}

async function blockers(api: GitHubApi, where: Where, issue: Listed): Promise<Listed[]> {
  if (issue.issue_dependencies_summary?.total_blocked_by === 0) return []
  const route = `GET ${ISSUES}/{issue_number}/dependencies/blocked_by`
  // An older Enterprise server has no such links.
  return (await unlessDeclined(api.all(route, { ...where, issue_number: issue.number }, Listed), 404)) ?? []
}
