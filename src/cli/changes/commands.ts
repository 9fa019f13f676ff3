import type { Command } from 'commander'
import { moment, textOrStdin } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { showChanges, showEnd } from './wording.ts'

const REF = "a change's id, an agent's name or a run's id"
const BASE = ['--base <branch>', 'another branch than the one that it came from'] as const

export function addChangeCommands(program: Command, shell: Shell): void {
  const changes = program.command('changes').description("list agents' work on its way into your branches")
  changes
    .command('list', { isDefault: true })
    .description('list the changes that are under way, and the latest that have ended')
    .action(() => shell.show('changes.list', {}, showChanges))
  changes
    .command('show')
    .description("show a change's description, checks, concerns, reviews and comments")
    .argument('<ref>', REF)
    .action(async (ref: string) => (await import('./review.ts')).showChange(shell, ref))
  changes
    .command('review')
    .description('comment on the lines of a change in $EDITOR, and approve it or send it back')
    .argument('<ref>', REF)
    .action(async (ref: string) => (await import('./review.ts')).reviewInEditor(shell, ref))
  changes
    .command('drop')
    .description('give a change up; its work is saved to a ref')
    .argument('<ref>', REF)
    .action((ref: string) => shell.show('changes.drop', { ref }, showEnd))

  program
    .command('diff')
    .description('show what landing a change would do')
    .argument('<ref>', REF)
    .argument('[paths...]', 'only these files or directories, from the top of the checkout')
    .option(...BASE)
    .option('--new', 'only what has changed since you last looked')
    .action(async (ref: string, paths: string[], { base, new: onlyNew }: { base?: string; new?: boolean }) =>
      (await import('./diff.ts')).showDiff(shell, { ref, base, onlyNew, paths: [...paths, ...shell.passedOn] }),
    )

  program
    .command('land')
    .description('check changes on top of their base, and put them there')
    .argument('<refs...>', REF)
    .option(...BASE)
    .action(async (refs: string[], { base }: { base?: string }) =>
      (await import('./land.ts')).landChanges(shell, refs, base),
    )

  program
    .command('recap')
    .description('say what landed, what failed and what waits, since you were last here')
    .option('--since <when>', 'a date, a time, or a while ago such as 12h or 7d', moment)
    .action(async ({ since }: { since?: string }) => (await import('./recap.ts')).showRecap(shell, since))

  program
    .command('revise')
    .description('send a change or a run back to its author')
    .argument('<ref>', REF)
    .argument('<text...>', '- reads stdin')
    .action(async (ref: string, words: string[]) =>
      shell.show(
        'changes.revise',
        { ref, text: await textOrStdin(words.join(' ')) },
        ({ id, author }) => `${id} has gone back to ${author}.`,
      ),
    )
}
