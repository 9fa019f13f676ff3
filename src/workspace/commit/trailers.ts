const TRAILER = /^[A-Za-z][\w-]*: \S|^BREAKING CHANGE: /

export interface Parts {
  /** The subject and the body. */
  text: string
  trailers: string[]
}

/** Git's own `interpret-trailers` would run the commands that its settings name. */
export function partsOf(message: string): Parts {
  const whole = message.trim()
  const gap = whole.lastIndexOf('\n\n')
  // A line that starts with a space continues the one before.
  const trailers = gap < 0 ? [] : whole.slice(gap + 2).split(/\n(?![ \t])/)
  const isBlock = gap >= 0 && trailers.every((line) => TRAILER.test(line))
  return isBlock ? { text: whole.slice(0, gap).trimEnd(), trailers } : { text: whole, trailers: [] }
}

/** Each trailer is given once. */
export function messageFrom({ text, trailers }: Parts): string {
  const keys = trailers.map((trailer) => trailer.toLowerCase())
  const distinct = trailers.filter((trailer, at) => keys.indexOf(trailer.toLowerCase()) === at)
  return distinct.length > 0 ? `${text}\n\n${distinct.join('\n')}\n` : `${text}\n`
}
