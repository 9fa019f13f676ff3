import pLimit from 'p-limit'
import { oneLine } from '../../../lib/text.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import type { ChangeAtWork, ChangePlace } from '../../../protocol/features/changes/change.ts'
import { conflictsBetween, touchedIn } from '../../../workspace/change/clashes.ts'
import { type Footing, footingOf } from '../../../workspace/change/footing.ts'
import { inTurn, takeInBase } from '../../../workspace/change/take-in.ts'
import { placeOf } from '../../../workspace/git/private/places.ts'
import type { Prompts } from '../../machine/prompts.ts'

const COMPARED_AT_ONCE = 4

const listed = (files: string[]) => oneLine(files.map(quote).join(', '), 600)

interface Telling {
  prompts: Prompts
  isFresh: boolean
  /** This session has not been told of the change before. */
  isNew: boolean
  setUp: ((root: string) => Promise<unknown>) | undefined
}

export async function newsOf(change: ChangeAtWork, { prompts, isFresh, isNew, setUp }: Telling): Promise<string> {
  const { footing, news } = await inTurn(change.root, () => takeIn(change, prompts))
  // The worktree may also have been brought level when its last change landed.
  if (change.takesIn !== 'never') await setUp?.(change.root).catch(() => undefined)
  const isOwn = change.takesIn !== 'never'
  const guide = isFresh && isOwn && prompts('change/own', { id: change.id, base: footing.base ?? 'its base' })
  const dropped = isNew && change.followsDrop && prompts('change/dropped')
  return [guide, dropped, news, ...(await clashes(change, footing, prompts))].filter(Boolean).join('\n')
}

async function takeIn(change: ChangeAtWork, prompts: Prompts): Promise<{ footing: Footing; news?: string }> {
  const footing = await footingOf(change)
  const { base, tip, head } = footing
  if (change.takesIn === 'never' || !base || tip === head) return { footing }
  const taken = await takeInBase(footing, change.takesIn)
  if (taken.outcome === 'current') return { footing }
  const values = {
    base,
    files: 'files' in taken ? listed(taken.files) : '',
    saved: 'saved' in taken ? taken.saved : '',
  }
  return { footing: await footingOf(change), news: prompts(`change/${taken.outcome}`, values) }
}

async function clashes({ others, root }: ChangeAtWork, own: Footing, prompts: Prompts): Promise<string[]> {
  const siblings = others.filter((other) => placeOf(other.root)?.common === placeOf(root)?.common)
  const touched = new Set(siblings.length > 0 ? await touchedIn(own) : [])
  if (touched.size === 0) return []
  const clashWith = async (other: ChangePlace) => {
    const theirs = await footingOf(other)
    if (theirs.base !== own.base || !(await touchedIn(theirs)).some((path) => touched.has(path))) return []
    const files = await conflictsBetween(own, theirs)
    return files.length > 0
      ? [prompts('change/clash', { id: other.id, author: other.author, files: listed(files) })]
      : []
  }
  // Another's worktree may be going away at this moment.
  return (await pLimit(COMPARED_AT_ONCE).map(siblings, (other) => clashWith(other).catch(() => []))).flat()
}
