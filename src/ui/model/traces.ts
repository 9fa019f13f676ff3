/** A frame of Python, of JavaScript, Java or .NET, of Go, of Ruby, of PHP or gdb, or a compiler's pointer. */
const FRAME =
  /^\s+(File ".+", line \d|at \S.*(:\d+\)?|\(.*\))( \{)?$|\S+\.go:\d|from \S+:\d+:in |--> \S+:\d)|^#\d+ +(0x|\/)/
const FENCE = /^\s*(```|~~~)/

/** Cuts a text into stack traces, in which nothing is Markdown, and the rest. A trace runs to the next empty line. */
export function apartFromTraces(text: string): { isTrace: boolean; text: string }[] {
  const lines = text.split('\n')
  const parts: { isTrace: boolean; text: string }[] = []
  let [start, isFenced] = [0, false]
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? ''
    if (FENCE.test(line)) isFenced = !isFenced
    if (isFenced || line.length > 1000 || !FRAME.test(line)) continue
    // The line before the first frame names the error.
    const first = at > start && /\S/.test(lines[at - 1] ?? '') && !/^@|```/.test(lines[at - 1] ?? '') ? at - 1 : at
    while (/\S/.test(lines[at + 1] ?? '') && !FENCE.test(lines[at + 1] ?? '')) at++
    parts.push(
      { isTrace: false, text: lines.slice(start, first).join('\n') },
      { isTrace: true, text: lines.slice(first, at + 1).join('\n') },
    )
    start = at + 1
  }
  return [...parts, { isTrace: false, text: lines.slice(start).join('\n') }]
}
