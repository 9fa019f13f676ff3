import type { ToolInput } from './wire.ts'

/** Built-in tools that change files or run commands, as a hook matcher. */
export const GUARDED_TOOLS =
  'Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor|EnterWorktree|ExitWorktree|CronCreate|CronDelete|ScheduleWakeup'

const READERS = new Set('cat cd cut diff du echo find grep head jq ls nl pwd rg stat tail tr wc which'.split(' '))
const GIT_READERS = new Set('blame describe diff grep log ls-files ls-tree rev-parse shortlog show status'.split(' '))
/** The options with which those programs write or run another, and patterns that could expand to one. */
const ACTS = /^(-.*[*?]|-(delete|exec|ok|fprint|fls|[a-zA-Z]*O)|--(ou|op|pre|ext|hostname-bin))/
/** Quoted text in which the shell expands nothing. */
const LITERAL = /'[^']*'|"[^"$`\\]*"/g

/**
 * Whether a call to a guarded tool may go on in a read-only turn.
 *
 * The user's own allow rules would let any command through, so this admits only pipelines of plain readers and errs
 * towards refusing. Claude Code's own checks still apply to what it admits.
 */
export function onlyReads(tool: string, { command }: ToolInput): boolean {
  if (tool !== 'Bash' || typeof command !== 'string' || /\\['"]/.test(command)) return false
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
