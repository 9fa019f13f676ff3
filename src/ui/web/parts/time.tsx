const CLOCK = new Intl.DateTimeFormat(undefined, { hour: 'numeric', minute: '2-digit' })
const DATE = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' })
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: 'full' })
const WHOLE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' })

export function isSameDay(one: string | number, other: string | number): boolean {
  return new Date(one).toDateString() === new Date(other).toDateString()
}

export function dayOf(at: string): string {
  return isSameDay(at, Date.now()) ? 'Today' : DAY.format(new Date(at))
}

/** The time of day, with the date unless that is today or is `known` from what is around it. */
export function Time({ at, known = false }: { at: string; known?: boolean }) {
  const date = new Date(at)
  const day = known || isSameDay(at, Date.now()) ? '' : `${DATE.format(date)}, `
  return (
    <time className="faint" dateTime={at} title={WHOLE.format(date)}>
      {day + CLOCK.format(date)}
    </time>
  )
}
