// Where no sandbox works, a command's text is all that there is to go by.

const READERS = new Set('cat cd cut diff du echo find grep head jq ls nl pwd rg stat tail tr wc which'.split(' '))
const GIT_READERS = new Set('blame describe diff grep log ls-files ls-tree rev-parse shortlog show status'.split(' '))
/** The options with which those programs write or run another, and patterns that could expand to one. */
const ACTS = /^(-.*[*?]|-(delete|exec|ok|fprint|fls|[a-zA-Z]*O)|--(ou|op|pre|ext|hostname-bin))/
/** Quoted text in which the shell expands nothing. */
const LITERAL = /'[^']*'|"[^"$`\\]*"/g

export const NOT_A_PLAIN_READER = `This turn is read-only, and with no sandbox to hold it to that, only these commands can run: ${[...READERS].join(', ')}, and git ${[...GIT_READERS].join(', ')}. Pipes are fine; redirection and substitution are not.`

/** Admits only pipelines of programs that read, and errs towards refusing. */
export function onlyReads(command: string): boolean {
  if (/\\['"]/.test(command)) return false
  const unquoted = command
    .replace(LITERAL, (literal) => literal.slice(1, -1).replace(/[^\w-]/g, '_'))
    .replace(/ 2>(&1|\/dev\/null)(?=\s|$)/g, '')
  return unquoted.split(/&&|\|\||[|;]/).every(isPlainReader)
}

function isPlainReader(command: string): boolean {
  if (!/^[\w \t./:=,@%+~^*?-]*$/.test(command)) return false
  const [program = '', ...args] = command.trim().split(/\s+/)
  if (args.some((arg) => ACTS.test(arg))) return false
  return program === 'git' ? GIT_READERS.has(args[0] ?? '') : READERS.has(program)
}
