const PROSE_LINE = /^( *(?:- +)?)(description|when[-_]to[-_]use|argument-hint):(?:[ \t]+(.*))?$/i
/** What YAML would refuse in an unquoted value, read as structure, or drop as a comment. */
const MISREAD = /:(\s|$)|(^|\s)#[^\s#]|^([`@%[{]|[*&!]\S*\s|- |(["']).*\4\s*[^\s#])/
const WELL_FORMED = /^([|>][-+\d]*|"([^"\\]|\\.)*"|'([^']|'')*')\s*(#.*)?$|^"([^"\\]|\\.)*$|^'([^']|'')*$|^&\S+ +["'|>]/
const OPENS_BLOCK = /^( *(?:- +)?)\S.*:\s+(&\S+\s+)?[|>][-+\d]*\s*(#.*)?$/

/** Quotes the descriptions that people write as plain sentences, such as `Use when: a test fails`. No line moves. */
export function withProseQuoted(yaml: string): string {
  const lines = yaml.split('\n')
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? ''
    const [, margin, key, value = ''] = PROSE_LINE.exec(line) ?? []
    const indent = (margin ?? OPENS_BLOCK.exec(line)?.[1])?.length
    if (indent === undefined) continue
    const rest = continuation(lines, at, indent)
    const whole = [value, ...rest].join('\n').trimEnd()
    const opening = whole.trimStart().split('\n')[0] ?? ''
    if (key && !WELL_FORMED.test(opening) && MISREAD.test(whole.replace(/\s+# .*$/, ''))) {
      const quoted = `${margin}${key}: ${whole.replaceAll("'", "''").replace(/^\s*/, "$&'")}'`
      lines.splice(at, rest.length + 1, ...quoted.split('\n'))
    }
    at += rest.length
  }
  return lines.join('\n')
}

/** The lines after a key's that belong to its value. */
function continuation(lines: string[], at: number, indent: number): string[] {
  let last = at
  for (let next = at + 1; next < lines.length; next++) {
    const depth = lines[next]?.search(/\S/) ?? -1
    if (depth > indent) last = next
    else if (depth >= 0) break
  }
  return lines.slice(at + 1, last + 1)
}
