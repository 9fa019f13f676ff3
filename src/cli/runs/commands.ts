import { type Command, Option } from 'commander'
import { HARNESS_NAMES } from '../../protocol/core/choices.ts'
import { STRICT_TO_LOOSE } from '../../protocol/core/permissions.ts'
import { markdownReport } from '../../protocol/features/runs/report.ts'
import { choiceOption, limitOption, positiveNumber, positiveWholeNumber, repeated } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import type { ResumeFlags } from './resume.ts'
import type { StartFlags } from './start.ts'
import { showApplied, showReport, showRuns, showStopped } from './wording.ts'

const issueNumber = (text: string) => positiveWholeNumber(text.replace(/^#/, ''))

const MODES = ['default', 'plan']

/** The options of every command that sets a run going. */
export function withRunOptions(command: Command): Command {
  return command
    .option(
      '--max-turns <n>',
      "the cap on a run's worker turns, counted from its start (default: 24)",
      positiveWholeNumber,
    )
    .option('--budget <amount>', 'what the run may spend, such as cost=5 or tokens=2m')
    .option('--detach', 'return at once; the run goes on without this terminal')
    .addOption(new Option('--report <file>', "also write the run's report there, as Markdown").conflicts('detach'))
}

export function addRunCommands(program: Command, shell: Shell): void {
  withRunOptions(
    program
      .command('run')
      .description('drive a worker and a supervisor until a goal is met and the checks prove it')
      .argument('[goal]', '- reads stdin')
      .option('--issue <number>', 'in place of a goal: take this issue to a reviewed pull request', issueNumber)
      .option('--check <command>', "a command that has to pass; repeatable (default: the project's checks)", repeated)
      .option('--unverified', 'run no checks'),
  )
    .addOption(choiceOption('--harness <harness>', 'for both roles (default: the first one found)', HARNESS_NAMES))
    .option('--acp-command <command>', 'with the acp harness: a preset or the command that starts the agent')
    .option('-m, --model <model>', 'for both roles, if they share a harness')
    .option('--effort <level>', 'the reasoning effort, likewise')
    .addOption(choiceOption('--mode <mode>', "with plan, the worker's first turn is a read-only plan", MODES))
    .addOption(choiceOption('--supervisor-harness <harness>', 'for the supervisor alone', HARNESS_NAMES))
    .option('--supervisor-model <model>', 'for the supervisor alone')
    .option('--supervisor-effort <level>', 'for the supervisor alone')
    .addOption(choiceOption('--supervisor-mode <mode>', 'with plan, it lays out the remaining steps each turn', MODES))
    .addOption(
      choiceOption('--permissions <level>', 'what the worker may do without asking (default: edits)', STRICT_TO_LOOSE),
    )
    .option('--turn-minutes <n>', 'how long one turn may take (default: 60)', positiveNumber)
    .addOption(
      choiceOption('--isolation <kind>', 'by default none, unless another run is active here', ['none', 'worktree']),
    )
    .addOption(
      choiceOption('--lanes <policy>', 'extra workers (default: adaptive in a worktree, else off)', [
        'off',
        'adaptive',
        'always',
      ]),
    )
    .option('--agent <name>', "the worker (default: the project's standing run agent)")
    .option('--cwd <directory>', 'where to work (default: here)')
    .option('--on <runner>', 'the runner to place it on')
    .action(async (goal: string | undefined, { issue, ...flags }: StartFlags & { issue?: number }) => {
      if (goal !== undefined && issue === undefined) return (await import('./start.ts')).startRun(shell, goal, flags)
      if (goal !== undefined || issue === undefined) throw new UsageError('Give either a goal or --issue.')
      return (await import('./issue.ts')).runIssue(shell, issue, flags)
    })

  const runs = program.command('runs').description('list, watch and control runs; the start of an id is enough')
  const forOne = (name: string, description: string) => runs.command(name).description(description).argument('<id>')
  const stop = (how: 'interrupt' | 'cancel') => async (id: string) =>
    shell.result(await shell.during('Stopping the run', shell.call(`runs.${how}`, { id })), showStopped)

  runs
    .command('list', { isDefault: true })
    .description('list runs, newest first')
    .addOption(limitOption('runs', 50))
    .action((flags: { limit?: number }) => shell.show('runs.list', flags, showRuns))
  forOne('show', "print a run's report")
    .option('--markdown', 'as Markdown')
    .action((id: string, { markdown = false }) =>
      shell.show('runs.get', { id }, markdown ? markdownReport : showReport),
    )
  forOne('attach', 'watch a run; what you type steers it, and Ctrl-C leaves it running').action(async (id: string) =>
    (await import('./attach.ts')).attachRun(shell, id),
  )
  withRunOptions(runs.command('resume').description('go on with a run that has stopped'))
    .argument('[id]', 'by default the latest unfinished one in this checkout')
    .action(async (id: string | undefined, flags: ResumeFlags) =>
      (await import('./resume.ts')).resumeRun(shell, id, flags),
    )
  forOne('interrupt', 'stop a run so that it can be resumed').action(stop('interrupt'))
  forOne('cancel', "end a run for good; a worktree's work is saved to a ref").action(stop('cancel'))
  forOne('apply', "land a completed run's change, as `land` does").action(async (id: string) =>
    shell.result(await shell.during('Checking and landing', shell.call('runs.apply', { id })), showApplied),
  )
}
