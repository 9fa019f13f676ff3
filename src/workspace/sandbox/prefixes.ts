import { basename } from 'node:path'

// A grant for a command prefix covers one plain command. With a pipe, a `;` or a substitution, more would leave with it.

const WORD = /(?:[\w@%+=:,./~^-]|'[^']*'|"(?:[^"$`\\]|\\.)*")+/gs
const PLAIN = new RegExp(`^${WORD.source}(?:[ \\t]+${WORD.source})*$`, 's')
const QUOTED = /'([^']*)'|"((?:[^"\\]|\\.)*)"/gs
/** These run whatever follows them, so their name says nothing of what a grant would allow. */
const RUNS_ANYTHING =
  /^(\w{0,2}sh|fish|env|sudo|doas|exec|eval|time|timeout|nice|nohup|with-temporary-home|xargs|find|awk|sed|node|deno|bun|python[\d.]*|ruby|perl|php|\w+=.*)$/
/** With these, it is the word after that says what runs. */
const NAMES_A_SCRIPT = /^(run|run-script|exec|x|dlx)$/

/** The words of a command in which the shell expands nothing and runs nothing else. */
export function plainWords(command: string): string[] | undefined {
  const text = command.trim().replace(/ 2>&1$/, '')
  if (!PLAIN.test(text)) return undefined
  const unquoted = (_: string, single?: string, double = '') => single ?? double.replace(/\\([$`"\\])/g, '$1')
  return text.match(WORD)?.map((word) => word.replace(QUOTED, unquoted))
}

export function isGranted(prefixes: string[], command: string): boolean {
  const words = plainWords(command)
  return prefixes.some((prefix) => words && plainWords(prefix)?.every((word, at) => word === words[at]))
}

/** The prefix to offer for a command: its program and subcommand. */
export function prefixOf(command: string): string | undefined {
  const [program, ...rest] = plainWords(command) ?? []
  if (!program || RUNS_ANYTHING.test(basename(program))) return undefined
  const named = rest.slice(0, NAMES_A_SCRIPT.test(rest[0] ?? '') ? 2 : 1)
  const words = [program, ...named]
  return words.every((word) => /^[\w./@][\w:./@-]{0,60}$/.test(word)) ? words.join(' ') : undefined
}
