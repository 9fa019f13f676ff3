export interface DiffLine {
  kind: 'file' | 'hunk' | 'added' | 'removed' | 'context'
  text: string
}

export function looksLikeDiff(text: string): boolean {
  return /^(?:diff --git |@@ -\d|--- .*\n\+\+\+ )/m.test(text)
}

export function parseDiff(text: string): DiffLine[] {
  const lines = text.split('\n')
  return lines.map((line, index) => ({ kind: kindOf(line, lines[index - 1], lines[index + 1]), text: line }))
}

/** A removed line that starts with `--` is told from a file's name by the `+++` that follows one. */
function kindOf(line: string, previous = '', next = ''): DiffLine['kind'] {
  if (line.startsWith('@@')) return 'hunk'
  if (/^(?:diff --git|index [\da-f]+\.\.)/.test(line)) return 'file'
  if (line.startsWith('--- ') && next.startsWith('+++ ')) return 'file'
  if (line.startsWith('+++ ') && previous.startsWith('--- ')) return 'file'
  if (line.startsWith('+')) return 'added'
  return line.startsWith('-') ? 'removed' : 'context'
}
