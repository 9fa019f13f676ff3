import { inert } from '../../../lib/text.ts'

/** The hub's own words, in which a command stands between backticks. */
export function Hinted({ text }: { text: string }) {
  const parts = inert(text).split(/`([^`]+)`/)
  return <p>{parts.map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</p>
}
