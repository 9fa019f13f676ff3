import { Command, CommanderError } from 'commander'
import type { Env } from '../config/home.ts'
import { BullpenError } from '../protocol/errors.ts'
import { suggest } from '../protocol/names.ts'
import { VERSION } from '../protocol/version.ts'
import { addSendCommands } from './commands/send.ts'
import { Shell, UsageError } from './shell.ts'

const EXIT = { done: 0, failed: 1, wrongUsage: 2 }

/** Commands import what is slow to load only when they run. */
export function buildProgram(shell: Shell, addCommands: (program: Command, shell: Shell) => void): Command {
  const program = new Command('bullpen')
    .description("A standing team of coding agents that you can join. With no command, it opens the team's room.")
    .version(shell.json ? JSON.stringify({ version: VERSION }) : VERSION, '-V, --version')
    .option('--json', 'print one JSON value on stdout')
    .exitOverride()
    .configureOutput({ outputError: () => undefined })
    .configureHelp({ showGlobalOptions: true })

  addCommands(program, shell)

  return program
    .commandsGroup('Help:')
    .helpCommand(true)
    .allowExcessArguments()
    .action(async () => {
      const [unknown] = program.args
      const names = program.commands.map((command) => command.name())
      if (unknown)
        throw new UsageError(`There is no command "${unknown}".`, suggest(unknown, names) ?? 'See `bullpen --help`.')
      await (await import('./first-contact.ts')).firstContact(shell)
    })
}

/** Runs one command line and gives its exit code. */
export async function run(given: string[], env: Env): Promise<number> {
  // Scripts and hooks send often, and loading the other commands would take a good part of its time.
  const all = given[0] === 'send' ? undefined : await import('./commands/index.ts')
  const args = all?.withHarnessArgumentsApart(given) ?? given
  const ownArgs = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
  const shell = new Shell(env, ownArgs.includes('--json'), args.slice(ownArgs.length + 1))
  try {
    await buildProgram(shell, all?.addAllCommands ?? addSendCommands).parseAsync(args, { from: 'user' })
    // A command that runs a harness passes on its exit code.
    return Number(process.exitCode ?? EXIT.done)
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done
    const failure = error instanceof CommanderError ? asUsageError(error) : BullpenError.from(error)
    shell.fail(failure)
    return failure instanceof UsageError ? EXIT.wrongUsage : EXIT.failed
  }
}

function asUsageError({ code, message }: CommanderError): UsageError {
  if (code === 'commander.help') return new UsageError('That needs a subcommand.', 'See --help.')
  const hint = /Argument/.test(code)
    ? "Put quotes round text and round a '#channel': a shell reads a bare # as a comment."
    : 'See --help. Text that starts with a dash goes after --.'
  return new UsageError(
    message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase()).replace(/\n/g, ' '),
    hint,
  )
}
