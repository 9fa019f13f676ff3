let second = { start: Number.NaN, text: '' }

/** ISO 8601 in UTC. Formatting a date is slow and most times fall in the same second as the last, so that is kept. */
export function isoTime(millis: number): string {
  const start = Math.floor(millis / 1000) * 1000
  if (start !== second.start) second = { start, text: new Date(start).toISOString().slice(0, -'000Z'.length) }
  return `${second.text}${String(Math.floor(millis - start)).padStart(3, '0')}Z`
}
