import { type RawBuilder, sql } from 'kysely'
import type { MemberRow } from '../../store/schema.ts'

// An audience says who may see a channel or an event: words separated by spaces, each a member id or one of these.
export const TEAM = 'team'
export const OWNERS = 'owners'
/** For events alone. Unlike `TEAM`, it takes in every runner. */
export const ALL_BUT_GUESTS = 'all-but-guests'

export type Viewer = Pick<MemberRow, 'id' | 'role'>

export function audienceOf(...parts: (string | undefined)[]): string {
  return parts.filter((part) => part !== undefined).join(' ')
}

/** The words of an audience that let this member in. A runner sees only what names it. */
function passes({ id, role }: Viewer): string[] {
  if (role === 'runner') return [id]
  return role === 'owner' ? [TEAM, id, OWNERS] : [TEAM, id]
}

/** The same for events. */
export function wordsFor(viewer: Viewer): string[] {
  return viewer.role === 'guest' ? passes(viewer) : [...passes(viewer), ALL_BUT_GUESTS]
}

export function isGroup(word: string): boolean {
  return word === TEAM || word === OWNERS || word === ALL_BUT_GUESTS
}

export function maySee(viewer: Viewer, audience: string): boolean {
  if (audience === TEAM) return viewer.role !== 'runner'
  const words = audience.split(' ')
  return wordsFor(viewer).some((word) => words.includes(word))
}

/** `maySee` as a condition on the `channels` table. */
export function visibleChannels(viewer: Viewer): RawBuilder<boolean> {
  const tests = passes(viewer).map((pass) => sql`channels.audience like ${`%${pass}%`}`)
  return sql`(${sql.join(tests, sql` or `)})`
}
