import type { Scope } from '../../core/scope.ts'

/** A formatter is slow to make, and one is needed at every turn. */
const calendars = new Map<string, Intl.DateTimeFormat>()

/** The date as YYYY-MM-DD, in the zone in which the hub counts days. */
export function dayOf({ settings: { dayZone }, now }: Scope, at = now): string {
  if (dayZone === undefined) return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10)
  const calendar = calendars.get(dayZone) ?? new Intl.DateTimeFormat('en', { timeZone: dayZone, ...NUMERIC })
  calendars.set(dayZone, calendar)
  const { year, month, day } = Object.fromEntries(calendar.formatToParts(at).map(({ type, value }) => [type, value]))
  return `${year}-${month}-${day}`
}

const NUMERIC = { year: 'numeric', month: '2-digit', day: '2-digit' } as const
