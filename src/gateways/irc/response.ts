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
  const outermost = lines.filter((line) => !line.tags?.batch)
  const isOneThing =
    lines.length === 1 || (outermost.length === 2 && outermost.every(({ command }) => command === 'BATCH'))
  const reply = lines.length === 0 ? [{ source, command: 'ACK', params: [] }] : lines
  const [first, ...rest]: Line[] =
    isOneThing || lines.length === 0 ? reply : inBatch(source, ['labeled-response'], lines)
  return first ? [{ ...first, tags: { label, ...first.tags } }, ...rest] : []
}
