import { posix } from 'node:path'

// Which files a shell command runs or is configured by, as against those that it only looks at. `sh check.sh` runs
// check.sh, and `eslint index.js` only reads index.js.

const INTERPRETER =
  /^((ba|da|z|k)?sh|source|\.|node|tsx|ts-node|bun|deno|zx|python[\d.]*|ruby|perl|php|lua|pwsh|Rscript|go)$/
/** These run the rest of their words as a command. */
const WRAPPER =
  /^(env|exec|time|timeout|nice|xvfb-run|npx|bunx|npm|pnpm|yarn|uv|poetry|pipenv|bundle|cross-env|dotenv|c8|nyc|coverage|run|if|then|else|do|!|\{|\w+=.*|-.*|\d+[smh]?)$/
/** With these an interpreter only looks at the files that follow, or hands them to a tool. */
const ONLY_READS = /^(--check|--test|-n|-m|check|lint|fmt|test|vet|build)$/
const NAMES_SETTINGS = /^(-c|--(config|config-file|rcfile|project|require|import|loader|file|makefile|ignore-path))$/
const SHORT_FOR_SETTINGS: Record<string, string> = {
  make: '-f',
  just: '-f',
  awk: '-f',
  tsc: '-p',
  mocha: '-r',
  node: '-r',
}
const WORD = /&&|\|\||[;|&()\n]|(?:"[^"]*"|'[^']*'|[^\s;|&()"'])+/g

/** Paths from the top of the repository, for a command that starts in `directory`. */
export function filesRunBy(command: string, directory: string): string[] {
  const found: string[] = []
  let at = directory
  for (const words of simpleCommands(command)) {
    if (words[0] === 'cd' && words[1]) at = posix.join(at, words[1])
    // A word with spaces is itself a command, as for `sh -c` or `concurrently`.
    const inner = words.filter((word) => /\s/.test(word) && word !== command).flatMap((word) => filesRunBy(word, at))
    found.push(...filesIn(words).map((file) => posix.join(at, file)), ...inner)
  }
  return found
}

function simpleCommands(command: string): string[][] {
  const commands: string[][] = [[]]
  for (const [word] of command.matchAll(WORD)) {
    if (/^[;|&()\n]/.test(word)) commands.push([])
    else {
      const bare = word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2')
      commands.at(-1)?.push(...(bare.match(/^(--[\w-]+)=(.*)$/)?.slice(1) ?? [bare]))
    }
  }
  return commands
}

function filesIn(words: string[]): string[] {
  const [program, ...rest] = words.slice(
    Math.max(
      words.findIndex((word) => !WRAPPER.test(word)),
      0,
    ),
  )
  if (!program) return []
  const name = posix.basename(program)
  const isInterpreter = INTERPRETER.test(name)
  const isSettingsFlag = (flag = '') =>
    flag === SHORT_FOR_SETTINGS[name] || (NAMES_SETTINGS.test(flag) && !(isInterpreter && flag === '-c'))
  const settings = rest.filter((_, at) => isSettingsFlag(rest[at - 1]))
  if (!isInterpreter) return [program, ...settings]
  const others = rest.filter((word) => !settings.includes(word))
  const script = others.findIndex((word) => !word.startsWith('-') && /[./]/.test(word))
  // `-c` checks the syntax, except in a shell, where a command follows it.
  const onlyReads = (word: string) => ONLY_READS.test(word) || (word === '-c' && !name.endsWith('sh'))
  const isRun = script >= 0 && !others.slice(0, script).some(onlyReads)
  return [program, ...settings, ...(isRun ? [others[script] as string] : [])]
}
