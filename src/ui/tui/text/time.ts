const twoDigits = (number: number) => String(number).padStart(2, '0')

export function clock(iso: string): string {
  const time = new Date(iso)
  return `${twoDigits(time.getHours())}:${twoDigits(time.getMinutes())}`
}

export function day(iso: string): string {
  return new Date(iso).toDateString()
}

/** The time if it was today, else the day. */
export function when(iso: string): string {
  return day(iso) === new Date().toDateString() ? clock(iso) : day(iso).slice(4, 10)
}
