import { z } from 'zod'
import { kept } from '../../lib/maps.ts'
import { orUndefined } from '../../lib/or-undefined.ts'

/** Minutes since midnight, in a named zone or else the hub's. */
interface Period {
  from: number
  until: number
  zone: string | undefined
}

const NONE = 'off'
const FORM = /^([01]?\d|2[0-4]):([0-5]\d) *(?:-|–|to) *([01]?\d|2[0-4]):([0-5]\d)(?: +(\S+))?$/
const MINUTES_PER_DAY = 24 * 60

export const QuietHours = z
  .string()
  .refine(
    (text) => text === NONE || periodOf(text) !== undefined,
    'Give two different times and an optional zone, such as "23:00-08:00" or "23:00-08:00 Europe/Berlin", or "off"',
  )

/** When the quiet hours end, in words, if `now` is within them. */
export function quietUntil(hours: string | undefined, now: number): string | undefined {
  const period = periodOf(hours ?? NONE)
  if (!period) return undefined
  const { from, until, zone } = period
  const sinceStart = (minute: number) => (minute - from + MINUTES_PER_DAY) % MINUTES_PER_DAY
  if (sinceStart(minuteOfDay(now, zone)) >= sinceStart(until)) return undefined
  const clock = [Math.floor(until / 60), until % 60].map((part) => String(part).padStart(2, '0')).join(':')
  return zone ? `${clock} ${zone}` : clock
}

function periodOf(text: string): Period | undefined {
  const match = FORM.exec(text)
  if (!match) return undefined
  const minuteAt = (group: number) => (Number(match[group]) * 60 + Number(match[group + 1])) % MINUTES_PER_DAY
  const period = { from: minuteAt(1), until: minuteAt(3), zone: match[5] }
  const zoneExists = period.zone === undefined || clockIn(period.zone) !== undefined
  return period.from !== period.until && zoneExists ? period : undefined
}

function minuteOfDay(now: number, zone: string | undefined): number {
  const local = new Date(now)
  const there = zone === undefined ? undefined : clockIn(zone)?.format(now).split(':').map(Number)
  const [hours = local.getHours(), minutes = local.getMinutes()] = there ?? []
  return hours * 60 + minutes
}

/** A formatter is slow to make, and one is needed at every claim. */
const clocks = new Map<string, Intl.DateTimeFormat>()

function clockIn(timeZone: string): Intl.DateTimeFormat | undefined {
  const make = () => new Intl.DateTimeFormat('en-GB', { timeZone, timeStyle: 'short', hourCycle: 'h23' })
  return orUndefined(() => kept(clocks, timeZone, make))
}
