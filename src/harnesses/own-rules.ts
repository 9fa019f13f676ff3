const BETWEEN = /[;&|\n(){}`]+/
const KEYWORDS = /^((if|then|elif|else|while|until|do|time|!)\s+)+/

/**
 * The commands in a command line, near enough to match a user's rule against. A harness does not say why it asks, so
 * we have to find out whether one of their rules is the reason.
 */
export function commandsIn(line: string): string[] {
  const parts = line.replace(/\d?>&\d/g, '').split(BETWEEN)
  return parts.map((part) => part.trim().replace(KEYWORDS, '')).filter(Boolean)
}
