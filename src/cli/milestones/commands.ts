import type { Command } from 'commander'
import { HARNESS_NAMES } from '../../protocol/core/choices.ts'
import { choiceOption, limitOption, wholeNumber } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import type { Limits, StartFlags } from './control.ts'
import { showList } from './wording.ts'

export function addMilestoneCommands(program: Command, shell: Shell): void {
  const milestone = program
    .command('milestone')
    .alias('milestones')
    .description('take a milestone from its issues to reviewed and merged pull requests')
  const control = () => import('./control.ts')
  const forOne = (name: string, description: string, options = {}) =>
    milestone
      .command(name, options)
      .description(description)
      .argument('[name]', "a name or an id (default: this project's latest)")
  const withLimits = (command: Command) =>
    command
      .option('--parallel <n>', 'issues worked on at once (default: 3)', wholeNumber)
      .option('--budget <amount>', 'what the milestone may spend, such as cost=20 or tokens=10m')

  withLimits(milestone.command('start').description('hand a milestone to the lead; a person approves its plan first'))
    .argument('<name>', "the milestone's title on GitHub, or its heading in the backlog")
    .option('--auto-merge', "merge on the reviewer's approval and green CI, without asking")
    .option('--backlog <file>', 'use the local forge, with this Markdown file of issues, or a folder of them')
    .option('--dry-run', 'only show what would be taken, and what would be left out and why')
    .option('--repo <owner/name>', 'in a project of several repositories, the one that is meant')
    .addOption(choiceOption('--harness <harness>', 'for the lead and the workers', HARNESS_NAMES))
    .addOption(choiceOption('--reviewer-harness <harness>', 'by default another one, if there is one', HARNESS_NAMES))
    .option('--cwd <directory>', 'the project (default: here)')
    .option('--on <runner>', 'the runner to place it on')
    .action(async (name: string, flags: StartFlags) => (await control()).start(shell, name, flags))

  forOne('status', 'show the board, with what needs you first; it is live on a terminal', { isDefault: true })
    .option('--once', 'print it once, even on a terminal')
    .option('--wait', 'return only when it is over or rests; exit 0 only if every issue was merged')
    .action(async (name: string | undefined, flags: { once?: boolean; wait?: boolean }) =>
      (await import('./status.ts')).status(shell, name, flags),
    )
  milestone
    .command('list')
    .description('list milestones, newest first')
    .addOption(limitOption('milestones', 100))
    .action(({ limit = 100 }) => shell.show('milestones.list', { limit }, showList))
  forOne('pause', 'stop its agents and its merges until it is resumed').action(async (name?: string) =>
    (await control()).halt(shell, 'pause', name),
  )
  withLimits(forOne('resume', 'go on with one that is paused or blocked, or change its limits')).action(
    async (name: string | undefined, limits: Limits) => (await control()).resume(shell, name, limits),
  )
  forOne('stop', 'end it for good; unmerged work is saved to refs').action(async (name?: string) =>
    (await control()).halt(shell, 'stop', name),
  )
}
