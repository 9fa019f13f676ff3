import type { Command } from 'commander'
import type { Shell } from '../shell/shell.ts'

const HUB_PATIENCE_MS = 500

/** Each script hands the line so far to `bullpen __complete`, so it never goes out of date. */
export const SCRIPTS = {
  bash: `_bullpen() {
  local candidate
  COMPREPLY=()
  while IFS=$'\\t' read -r candidate _; do
    COMPREPLY+=("$(printf %q "$candidate")")
  done < <(bullpen __complete -- "\${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -F _bullpen bullpen`,
  zsh: `#compdef bullpen
_bullpen() {
  local -a candidates
  candidates=(\${(f)"$(bullpen __complete -- "\${(j: :)words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  candidates=(\${candidates//:/\\\\:})
  candidates=(\${candidates/$'\\t'/:})
  if (($#candidates)); then _describe bullpen candidates; else _files; fi
}
compdef _bullpen bullpen`,
  fish: `function __bullpen_complete
  bullpen __complete -- (commandline --cut-at-cursor --current-process) 2>/dev/null
  or __fish_complete_path (commandline --current-token)
end
complete --command bullpen --no-files --arguments '(__bullpen_complete)'`,
}

type Candidate = [word: string, description: string]

/** What the last word of a command line could become. With none, the shell offers files. */
export async function complete(program: Command, shell: Shell, line: string): Promise<Candidate[]> {
  const words = line.trimStart().split(/\s+/).slice(1)
  const partial = (words.pop() ?? '').replace(/^['"\\]/, '')
  const all = await candidates(shell, position(program, words), partial)
  return all.filter(([word]) => word.startsWith(partial))
}

interface Position {
  command: Command
  /** How many of its arguments have been given. */
  given: number
  /** The option whose value comes next. */
  option?: Command['options'][number] | undefined
}

function position(program: Command, words: string[]): Position {
  return words.reduce<Position>(
    ({ command, given, option }, word) => {
      if (option) return { command, given }
      if (word.startsWith('-')) {
        return {
          command,
          given,
          option: command.options.find((one) => one.required && [one.long, one.short].includes(word)),
        }
      }
      const child = command.commands.find((one) => [one.name(), ...one.aliases()].includes(word))
      return child && given === 0 ? { command: child, given } : { command, given: given + 1 }
    },
    { command: program, given: 0 },
  )
}

async function candidates(shell: Shell, { command, given, option }: Position, partial: string): Promise<Candidate[]> {
  const help = command.createHelp()
  const plain = (words: readonly string[]) => words.map((word): Candidate => [word, ''])
  if (option) return plain(option.argChoices ?? (await namesFor(shell, option.name())))
  if (partial.startsWith('-')) {
    const options = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)]
    return options.flatMap(({ long, description }): Candidate[] => (long ? [[long, description]] : []))
  }
  const children = given === 0 ? help.visibleCommands(command) : []
  if (children.length > 0) return children.map((child) => [child.name(), child.description()])
  const last = command.registeredArguments.at(-1)
  const argument = command.registeredArguments[given] ?? (last?.variadic ? last : undefined)
  return argument ? plain(argument.argChoices ?? (await namesFor(shell, argument.name()))) : []
}

/** The live names that an argument or option of this name takes. With no hub there are none. */
async function namesFor(shell: Shell, what: string): Promise<string[]> {
  try {
    const signal = AbortSignal.timeout(HUB_PATIENCE_MS)
    const list = async (name: 'agents.list' | 'channels.list' | 'members.list') =>
      (await (await shell.client()).call(name, {}, signal)).map((one) => one.name)
    if (/^(names?|agent)$/.test(what)) return await list('agents.list')
    if (/^(channels?|in)$/.test(what)) return await list('channels.list')
    if (!/^(to|from)$/.test(what)) return []
    return [...(await list('channels.list')), ...(await list('members.list')).map((name) => `@${name}`)]
  } catch {
    return []
  }
}
