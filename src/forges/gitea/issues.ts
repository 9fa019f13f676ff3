import { z } from 'zod'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Issue, Item, Labelling, NewIssue, Opened } from '../forge.ts'
import { unlessDeclined } from '../hosted/failures.ts'
import { type LinkedIssue, milestoneNamed } from '../hosted/milestones.ts'
import { dependenciesIn, marked } from '../notes.ts'
import { toSecond } from '../rules.ts'
import { Authored, type GiteaApi, listOf, loginOf, writeAccess } from './api.ts'

export const Listed = Authored.extend({
  number: z.int(),
  title: z.string(),
  state: z.string(),
  updated_at: z.string(),
  comments: z.int(),
  labels: listOf(z.object({ name: z.string() })),
  milestone: z.object({ id: z.int() }).nullish(),
  pull_request: z.unknown().optional(),
  repository: z.object({ full_name: z.string() }).nullish(),
})
type Listed = z.infer<typeof Listed>

export function described({ number, title, html_url, labels, updated_at, comments }: Listed) {
  return { number, title, url: html_url, labels: labels.map(({ name }) => name), stamp: `${updated_at} ${comments}` }
}

export function toIssue(issue: Listed): Issue {
  return { ...described(issue), body: issue.body, state: issue.state === 'open' ? 'open' : 'closed' }
}

export async function getIssue(api: GiteaApi, number: number): Promise<Listed> {
  const issue = await unlessDeclined(api.get(`/issues/${number}`, Listed), 404)
  if (issue && !issue.pull_request) return issue
  throw new BullpenError('not_found', `${api.repo} has no issue ${number}.`)
}

export async function inMilestone(api: GiteaApi, name: string): Promise<Listed[]> {
  const { id, title } = await milestoneOf(api, name)
  // The filter takes a list of names or ids, and lets everything through if it finds none.
  const issues = await api.all(
    `/issues?state=all&type=issues&milestones=${title.includes(',') ? id : encodeURIComponent(title)}`,
    Listed,
  )
  return issues.filter(({ milestone }) => milestone?.id === id).sort((a, b) => a.number - b.number)
}

export async function planned(api: GiteaApi, listed: Listed[]): Promise<LinkedIssue[]> {
  const mayWrite = writeAccess(api)
  const issues: LinkedIssue[] = []
  for (const issue of listed) {
    // A repository can have these links switched off.
    const linked =
      issue.state === 'open' ? await unlessDeclined(api.all(`/issues/${issue.number}/dependencies`, Listed), 404) : null
    const own = (linked ?? []).filter(
      ({ repository }) => repository?.full_name.toLowerCase() === api.repo.toLowerCase(),
    )
    const dependsOn = new Set([...own.map(({ number }) => number), ...dependenciesIn(issue.body)])
    dependsOn.delete(issue.number)
    const blockedElsewhere = (linked ?? [])
      .filter((other) => other.state === 'open' && !own.includes(other))
      .map(({ repository, number }) => `${repository?.full_name}#${number}`)
    issues.push({ ...toIssue(issue), dependsOn: [...dependsOn], blockedElsewhere, trusted: await mayWrite(issue) })
  }
  return issues
}

export async function fileIssue(api: GiteaApi, { key, title, body, milestone }: NewIssue) {
  for await (const issue of api.each(
    `/issues?state=all&type=issues&created_by=${encodeURIComponent(await api.viewer())}`,
    Listed,
  ))
    if (await api.isOurs(issue, key)) return { number: issue.number, url: issue.html_url }
  const fields = {
    title: oneLine(title, 250),
    body: marked(key, body),
    milestone: milestone && (await milestoneOf(api, milestone)).id,
  }
  const { number, html_url } = await api.send('POST', '/issues', fields, Listed)
  return { number, url: html_url }
}

/** It refuses with 412 while an issue that this one is linked to is open, and with 403 to one who works from a fork. */
export async function closeIssue(api: GiteaApi, number: number): Promise<void> {
  if ((await getIssue(api, number)).state !== 'open') return
  await unlessDeclined(api.send('PATCH', `/issues/${number}`, { state: 'closed' }, z.unknown()), 403, 412)
}

/** The list is by the second of creation, so it is read a little beyond the first that is known. */
export async function readOpened(api: GiteaApi, kind: Item['kind'], after: number | null) {
  const mayWrite = writeAccess(api)
  const items = new Map<number, Opened>()
  let latest = after ?? 0
  let known = 0
  for await (const listed of api.each('/issues?state=all', Listed)) {
    const { number, title } = listed
    latest = Math.max(latest, number)
    const isNew = after !== null && number > after
    if (!isNew && ++known >= 10) break
    if (!isNew || Boolean(listed.pull_request) !== (kind === 'pr')) continue
    const [trusted, own] = [await mayWrite(listed), await api.isOurs(listed)]
    items.set(number, { number, title, author: loginOf(listed), url: listed.html_url, trusted, own })
  }
  return { latest, items: [...items.values()].sort((a, b) => a.number - b.number) }
}

/** A label that was added has the body "1", and one that was taken off has none. */
const TimelineEntry = Authored.extend({
  id: z.int(),
  type: z.string(),
  created_at: z.string(),
  label: z.object({ name: z.string() }).nullish(),
})

export async function readLabelled(api: GiteaApi, name: string, since: string): Promise<Labelling[]> {
  const mayWrite = writeAccess(api)
  const isMeant = (label: { name: string } | null | undefined) => label?.name.toLowerCase() === name.toLowerCase()
  const from = `since=${encodeURIComponent(toSecond(since))}`
  const found: Labelling[] = []
  // The filter lets everything through if there is no such label.
  for (const issue of await api.all(`/issues?type=issues&labels=${encodeURIComponent(name)}&${from}`, Listed)) {
    const { number, title, body, html_url: url } = issue
    const timeline = issue.labels.some(isMeant)
      ? await api.all(`/issues/${number}/timeline?${from}`, TimelineEntry)
      : []
    const last = timeline.findLast((entry) => entry.type === 'label' && entry.body === '1' && isMeant(entry.label))
    if (last) found.push({ id: String(last.id), number, title, body, url, trusted: await mayWrite(last) })
  }
  return found
}

async function milestoneOf(api: GiteaApi, name: string) {
  const all = await api.all('/milestones?state=all', z.object({ id: z.int(), title: z.string() }))
  return milestoneNamed(all, name, api.repo)
}
