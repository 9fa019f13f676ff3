import { distance } from 'fastest-levenshtein'

export const TEAM_CHANNEL = '#team'
export const ALERTS_CHANNEL = '#alerts'
/** The service member that posts the hub's own notices. */
export const HUB_NAME = 'bullpen'

/** The characters of an IRC nick, as the inside of a character class. */
export const NICK_CHARACTERS = 'A-Za-z0-9_\\-\\[\\]\\\\`^{|}'
export const MEMBER_NAME = new RegExp(`^(?![0-9-])[${NICK_CHARACTERS}]+$`)
export const CHANNEL_NAME = /^#[^\s,:\p{Cc}\p{Cf}]+$/u

/** The form in which names are compared: IRC's `ascii` case mapping. */
export function nameKey(name: string): string {
  return /[A-Z]/.test(name) ? name.replace(/[A-Z]+/g, (upper) => upper.toLowerCase()) : name
}

/** Whether what someone typed, with or without its "@", is this name. */
export function isNamed(name: string, typed: string): boolean {
  return nameKey(name) === nameKey(typed.replace(/^@/, ''))
}

/** Makes a valid name, for a member or after `#`, out of a user or directory name. */
export function toName(text: string, fallback: string): string {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase()
  const words = plain.match(/[a-z0-9_]+/g) ?? [fallback]
  return words.join('-').replace(/^\d/, '_$&').slice(0, 32)
}

/** `Did you mean "x"?` for the closest candidate, or null when none is close. */
export function suggest(name: string, candidates: readonly string[]): string | null {
  const wanted = nameKey(name).slice(0, 64)
  const tolerance = Math.max(2, Math.floor(wanted.length / 3))
  const [best] = candidates
    .map((candidate) => {
      const key = nameKey(candidate)
      return { candidate, edits: wanted.length > 2 && key.includes(wanted) ? 1 : distance(wanted, key) }
    })
    .filter(({ edits }) => edits <= tolerance && edits < wanted.length)
    .sort((a, b) => a.edits - b.edits)
  return best ? `Did you mean "${best.candidate}"?` : null
}

/** `leaseSeconds` is `lease-seconds` as a flag. */
export function flagName(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)
}
