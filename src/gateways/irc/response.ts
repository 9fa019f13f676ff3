import type { Line } from './line.ts'

let batches = 0

/** Puts lines into a batch. Those already in an inner batch stay there. */
export function inBatch(source: string, type: string[], lines: Line[]): Line[] {
  const reference = `b${(++batches).toString(36)}`
  const inner = lines.map((line) => (line.tags?.batch ? line : { ...line, tags: { batch: reference, ...line.tags } }))
  return [
    { source, command: 'BATCH', params: [`+${reference}`, ...type] },
    ...inner,
    { source, command: 'BATCH', params: [`-${reference}`] },
  ]
}

/** A labelled command gets exactly one thing back that bears its label: an ACK, a line or a batch. */
export function labelled(source: string, label: string, lines: Line[]): Line[] {
  if (lines.length === 0) return [{ tags: { label }, source, command: 'ACK', params: [] }]
  const outermost = lines.filter((line) => !line.tags?.batch)
  const isOneBatch = outermost.length === 2 && outermost.every(({ command }) => command === 'BATCH')
  const reply = lines.length === 1 || isOneBatch ? lines : inBatch(source, ['labeled-response'], lines)
  return reply.map((line, index) => (index === 0 ? { ...line, tags: { label, ...line.tags } } : line))
}
