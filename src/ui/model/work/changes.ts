import type { Client } from '../../../client/client.ts'
import { count } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { HubEvent } from '../../../protocol/events.ts'
import type { Change, ChangeState } from '../../../protocol/features/changes/change.ts'
import type { ChangeDetails } from '../../../protocol/features/changes/details.ts'
import type { Comment } from '../../../protocol/features/comments/comment.ts'
import type { Output } from '../../../protocol/operations.ts'
import type { Query } from '../live.ts'
import { on } from '../live.ts'
import type { Tone } from './runs.ts'

export const CHANGE_TONES: Record<ChangeState, Tone> = {
  open: 'plain',
  checking: 'busy',
  ready: 'needs',
  queued: 'busy',
  landed: 'good',
  dropped: 'plain',
}

/** A diff's files, all of them, without their patches. */
export type Listing = Output<'changes.diff'> & { onlyNew: boolean }

const about = (id: string) => (event: HubEvent) => 'changeId' in event && event.changeId === id

export function stateInShort({ state, queuePlace, verified }: Change): string {
  if (queuePlace) return `queued, number ${queuePlace}`
  return state === 'landed' && !verified ? 'landed, unverified' : state
}

export function ageOf(at: string, nowMs = Date.now()): string {
  const minutes = Math.max(0, Math.floor((nowMs - Date.parse(at)) / 60_000))
  if (minutes < 60) return `${minutes} min`
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} d`
}

/** Worktrees are looked at once. From then on events say enough. */
export function allChanges(): Query<Change[]> {
  return {
    staleOn: on('change.changed'),
    load: (client, known, signal) => client.call('changes.list', { ended: 20, look: !known }, signal),
  }
}

export function changeWithRef(ref: string): Query<Change> {
  return {
    staleOn: on('change.changed', 'turn.ended'),
    load: (client, _, signal) => client.call('changes.get', { ref }, signal),
  }
}

export function detailsOf(id: string): Query<ChangeDetails> {
  const staleOn = (event: HubEvent) => event.type.startsWith('change.') && about(id)(event)
  return { staleOn, load: (client, _, signal) => client.call('changes.show', { ref: id }, signal) }
}

export function commentsOn(id: string, patchId: string | undefined): Query<Comment[]> {
  const staleOn = (event: HubEvent) => event.type === 'comment.changed' && about(id)(event)
  return { staleOn, load: (client, _, signal) => client.call('comments.list', { ref: id, patchId }, signal) }
}

/** It is never read again by itself, so that what a person approves is what they have been reading. */
export function listingOf(id: string, onlyNew: boolean): Query<Listing> {
  return {
    staleOn: () => false,
    async load(client, known, signal) {
      if (known) return known
      const page = (skip: number) => client.call('changes.diff', { ref: id, onlyNew, namesOnly: true, skip }, signal)
      const all = await page(0)
      while (all.next !== null) {
        const { files, viewed, next, patchId } = await page(all.next)
        if (patchId !== all.patchId) throw new BullpenError('conflict', `${id} changed while it was being listed.`)
        Object.assign(all, { files: [...all.files, ...files], viewed: [...all.viewed, ...viewed], next })
      }
      return { ...all, onlyNew }
    },
  }
}

/** The id of a change's patch as its author goes on, starting from one that is known. */
export function presentPatch(id: string, shown: string): Query<string> {
  return {
    staleOn: (event) => event.type === 'turn.ended' || (event.type === 'change.changed' && about(id)(event)),
    async load(client, known, signal) {
      if (!known) return shown
      return (
        await client.call(
          'changes.diff',
          { ref: id, peek: true, namesOnly: true, skip: Number.MAX_SAFE_INTEGER },
          signal,
        )
      ).patchId
    },
  }
}

/** Approves exactly the patch that was shown, and gives what to tell the person. */
export async function landShown(client: Client, id: string, patchId: string): Promise<string> {
  const [change] = await client.call('changes.land', { refs: [id], patchIds: { [id]: patchId }, waitSeconds: 0 })
  return change?.state === 'landed'
    ? `${id} has landed.`
    : `${id} is approved. It lands once its checks pass on top of ${change?.base}.`
}

export function sentInShort({ id, author, comments, woken }: Output<'comments.send'>): string {
  const what = comments > 0 ? `Your review of ${id}, with ${count(comments, 'comment')},` : `Your review of ${id}`
  return `${what} ${woken ? `has gone to ${author}` : 'is on record'}.`
}
