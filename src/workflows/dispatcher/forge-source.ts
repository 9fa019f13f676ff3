import { z } from 'zod'
import type { Forge, Item } from '../../forges/forge.ts'
import { explained, short } from '../../forges/rules.ts'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { changesOf, Told } from './changes.ts'
import type { Found, Source, Watched } from './source.ts'

const OPENED_A_REPORT = 200
const COMMITS_SHOWN = 20

const Tip = z.object({ branch: z.string(), tip: z.string() }).nullable()
const STARTED = { type: 'started', state: '', remarks: 0 } as const

export function forgeSource(forge: Forge, kind: string): Source {
  if (kind === 'issue' || kind === 'pr') return (watches) => pollItems(forge, kind, watches)
  if (kind === 'repo') return (watches) => oneByOne(watches, (watch) => pollBranch(forge, watch))
  return (watches) => oneByOne(watches, (watch) => pollOpened(forge, watch))
}

/** In turn, since GitHub counts requests at once against a client. */
export async function oneByOne<T>(all: T[], poll: (one: T, at: number) => Promise<Found>) {
  const results: (Found | BullpenError)[] = []
  for (const [at, one] of all.entries()) results.push(await poll(one, at).catch(BullpenError.from))
  return results
}

async function pollItems(forge: Forge, kind: Item['kind'], watches: Watched[]) {
  const numbers = watches.map(({ target }) => Number(target))
  const items = await (kind === 'pr' ? forge.pulls(numbers) : forge.issues(numbers))
  return oneByOne(watches, async ({ cursor, consumer }, at) => {
    const item = items[at]
    if (!item || item instanceof BullpenError) throw item
    const told = Told.nullable().parse(cursor)
    const remarks = told?.stamp === item.stamp ? null : await forge.remarks({ kind, number: item.number })
    // A workflow reads the log itself.
    if ('ci' in item && consumer === null && (told?.ci !== 'failed' || told.head !== item.head))
      item.ci = await explained(forge, item.ci)
    return changesOf(told, item, remarks, consumer !== null)
  })
}

async function pollOpened(forge: Forge, { kind, cursor }: Watched): Promise<Found> {
  const after = z.int().nullable().parse(cursor)
  const { latest, items } = await forge.opened(kind === 'new-prs' ? 'pr' : 'issue', after)
  if (after === null) return { cursor: latest, events: [STARTED] }
  const others = items.filter(({ own }) => !own).sort((a, b) => a.number - b.number)
  const telling = others.slice(0, OPENED_A_REPORT)
  const more = telling.length < others.length
  const events = telling.map(({ own: _, ...item }) => ({ type: 'opened', ...item }) as const)
  return { cursor: more ? (telling.at(-1)?.number ?? after) : latest, events, more }
}

async function pollBranch(forge: Forge, { target, cursor }: Watched): Promise<Found> {
  const [, named, path] = /^([^:]*)(?::(.+))?/.exec(target) ?? []
  const before = Tip.parse(cursor)
  const branch = before?.branch ?? (named || (await forge.baseBranch()))
  const { tip, commits } = await forge.commits(branch, path ?? null, before?.tip ?? null)
  const lines = commits
    .slice(-COMMITS_SHOWN)
    .map(({ id, subject, author }) => oneLine(`${short(id)} ${subject} (${author})`, 200))
  const events = commits.length > 0 ? [{ type: 'commits', branch, total: commits.length, lines } as const] : []
  return { cursor: { branch, tip }, events: before ? events : [{ ...STARTED, state: `${branch} is at ${short(tip)}` }] }
}
