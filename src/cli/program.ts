import { Command, CommanderError } from 'commander'
import { checkoutRoot, type Env } from '../config/home.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import { VERSION } from '../protocol/core/version.ts'
import { followMove } from '../workspace/worktree/moves.ts'
import { addSendCommands } from './messages/send-commands.ts'
import { guardOwnPrograms } from './shell/own-programs.ts'
import { noSuchCommand, Shell, UsageError } from './shell/shell.ts'

const EXIT = { done: 0, failed: 1, wrongUsage: 2 }

export function buildProgram(
  shell: Shell,
  addCommands: (program: Command, shell: Shell) => void,
  writeOut: (text: string) => void = () => undefined,
): Command {
  const program = new Command('bullpen')
    .description("A standing team of coding agents that you can join. With no command, it opens the team's room.")
    .version(VERSION, '-V, --version')
    .option('--json', 'print one JSON value on stdout')
    .exitOverride()
    .configureOutput({ writeOut, outputError: () => undefined })
    .configureHelp({ showGlobalOptions: true })

  addCommands(program, shell)
  for (const command of program.commands) command.hook('preSubcommand', assertSubcommand)

  return program.allowExcessArguments().action(async () => {
    const [unknown] = program.args
    if (unknown) throw noSuchCommand(program, unknown)
    await (await import('./welcome.ts')).welcome(shell)
  })
}

/** Commander would take a misspelt subcommand for an argument of the default one. */
function assertSubcommand(group: Command, chosen: Command): void {
  const [word] = group.args
  if (!word || word.startsWith('-') || chosen.registeredArguments.length > 0) return
  if (![chosen.name(), ...chosen.aliases()].includes(word)) throw noSuchCommand(group, word)
}

/** Runs one command line and gives its exit code. */
export async function run(given: string[], env: Env): Promise<number> {
  // Scripts and hooks send often, and loading the other commands would take a good part of its time.
  const all = given[0] === 'send' ? undefined : await import('./commands.ts')
  const args = all?.withHarnessArgumentsApart(given) ?? given
  const ownArgs = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
  const shell = new Shell(env, ownArgs.includes('--json'), args.slice(ownArgs.length + 1))
  guardOwnPrograms(shell)
  // `doctor` reports a move, and repairs it only when asked to.
  if (all && !ownArgs.includes('doctor')) noticeMove(shell)
  let help = ''
  const collect = (text: string) => {
    help += text
  }
  try {
    await buildProgram(shell, all?.addAllCommands ?? addSendCommands, collect).parseAsync(args, { from: 'user' })
    // A command that runs a harness passes on its exit code.
    return Number(process.exitCode ?? EXIT.done)
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) {
      shell.result(error.code === 'commander.version' ? { version: VERSION } : { help }, () => help.trimEnd())
      return EXIT.done
    }
    const failure = error instanceof CommanderError ? asUsageError(error) : BullpenError.from(error)
    shell.fail(failure)
    return failure instanceof UsageError ? EXIT.wrongUsage : EXIT.failed
  }
}

/** Any command in a repository that has moved tells its worktrees, runs and agents where it is now. */
function noticeMove(shell: Shell): void {
  try {
    followMove(shell.home.worktrees, checkoutRoot(shell.cwd))
  } catch {
    // In a sandbox nothing of the home can be written, and the command may have no need of it.
  }
}

function asUsageError({ code, message }: CommanderError): UsageError {
  if (code === 'commander.help') return new UsageError('That needs a subcommand.', 'See --help.')
  const hint = /(missing|excess)Argument/i.test(code)
    ? "Put quotes round text and round a '#channel': a shell reads a bare # as a comment."
    : 'See --help. Text that starts with a dash goes after --.'
  return new UsageError(
    message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase()).replace(/\n/g, ' '),
    hint,
  )
}
