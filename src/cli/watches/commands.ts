import type { Command } from 'commander'
import type { Shell } from '../shell/shell.ts'

const SUBJECTS = `
What can be watched, each followed by any '#channels':
  N [OWNER/NAME]                   an issue
  pr N [OWNER/NAME]                a pull request
  repo OWNER/NAME[@BRANCH][:PATH]  new commits; "." is this project's repository
  new-issues [OWNER/NAME]          issues as they are opened
  new-prs [OWNER/NAME]             pull requests as they are opened`

export function addWatchCommands(program: Command, shell: Shell): void {
  const dispatch =
    (verb: string) =>
    async (words: string[], { on }: { on?: string }) =>
      (await import('./dispatcher.ts')).commandDispatcher(shell, `${verb} ${words.join(' ') || 'list'}`, on)

  program
    .command('watch')
    .description("have this project's dispatcher post what happens on the forge; alone, list the watches")
    .argument('[what...]')
    .option('--on <runner>', 'the runner that has this directory (default: the oldest)')
    .addHelpText('after', SUBJECTS)
    .action(dispatch('watch'))

  program
    .command('unwatch')
    .description('end a watch, or with channels drop only those')
    .argument('<what...>', 'as it was given to `watch`')
    .action(dispatch('unwatch'))
}
