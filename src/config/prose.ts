const PROSE_LINE = /^( *(?:- +)?)(description|when[-_]to[-_]use|argument-hint|title):(?:[ \t]+(.*))?$/i
/** What YAML would refuse in an unquoted value, read as structure, or drop as a comment. */
const MISREAD = /:(\s|$)|(^|\s)#[^\s#]|^([`@%[{]|[*&!]\S*\s|- |(["']).*\4\s*[^\s#])/
const WELL_FORMED = /^([|>][-+\d]*|"([^"\\]|\\.)*"|'([^']|'')*')\s*(#.*)?$|^"([^"\\]|\\.)*$|^'([^']|'')*$|^&\S+ +["'|>]/
const OPENS_BLOCK = /^( *(?:- +)?)\S.*:\s+(&\S+\s+)?[|>][-+\d]*\s*(#.*)?$/

/** A line at the margin that is no key of the front matter, or is a speaker in an example. */
const RUNS_ON =
  /^(?![\w-]+:(\s|$)|#|<<:|["'][\w-]+["']:|(---|\.\.\.)\s*$)|^(user|assistant|context|commentary|examples?):/i

/** Quotes the descriptions that people write as plain sentences, such as `Use when: a test fails`. No line moves. */
export function withProseQuoted(yaml: string): string {
  const lines = yaml.split('\n')
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? ''
    const [, margin, key, value = ''] = PROSE_LINE.exec(line) ?? []
    const indent = (margin ?? OPENS_BLOCK.exec(line)?.[1])?.length
    if (indent === undefined) continue
    const isPlain = key !== undefined && value !== '' && !WELL_FORMED.test(value)
    const rest = continuation(lines, at, indent, isPlain && indent === 0)
    const runsOn = rest.some((one) => /^\S/.test(one))
    const whole = [value, ...rest].join('\n').trimEnd()
    const opening = whole.trimStart().split('\n')[0] ?? ''
    if (key && !WELL_FORMED.test(opening) && (runsOn || MISREAD.test(whole.replace(/\s+# .*$/, '')))) {
      const quoted = `${margin}${key}: ${whole.replaceAll("'", "''").replace(/^\s*/, "$&'")}'`
      lines.splice(at, rest.length + 1, ...quoted.replace(/\n(?=\S)/g, '\n ').split('\n'))
    }
    at += rest.length
  }
  return lines.join('\n')
}

/** The lines after a key's that belong to its value. Claude Code writes descriptions that run on at the margin. */
function continuation(lines: string[], at: number, indent: number, mayRunOn: boolean): string[] {
  let last = at
  for (let next = at + 1; next < lines.length; next++) {
    const depth = lines[next]?.search(/\S/) ?? -1
    if (depth > indent || (mayRunOn && depth === 0 && RUNS_ON.test(lines[next] ?? ''))) last = next
    else if (depth >= 0) break
  }
  return lines.slice(at + 1, last + 1)
}
