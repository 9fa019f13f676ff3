export interface DiffLine {
  kind: 'file' | 'hunk' | 'added' | 'removed' | 'context'
  text: string
}

/** A unified diff, or the form in which harnesses show an edit: a path, and then only added and removed lines. */
export function looksLikeDiff(text: string): boolean {
  const [first = '', ...rest] = text.trimEnd().split('\n')
  const isEdit = first.startsWith('/') && rest.length > 0 && rest.every((line) => /^[+-]/.test(line))
  return isEdit || /^(?:diff --git |@@ -\d|--- .*\n\+\+\+ )/m.test(text)
}

export function parseDiff(text: string): DiffLine[] {
  const lines = text.split('\n')
  // What comes before the first header is prose, in which a line that starts with a dash removes nothing.
  const start = lines.findIndex((line) => line.startsWith('diff --git '))
  return lines.map((line, index) => {
    return { kind: index < start ? 'context' : kindOf(line, lines[index - 1], lines[index + 1]), text: line }
  })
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
