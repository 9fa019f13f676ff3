import type { Command } from 'commander'
import { logFileOption } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { table } from '../shell/wording.ts'
import type { RunnerFlags } from './serve.ts'

export function addRunnerCommands(program: Command, shell: Shell): void {
  program
    .command('runner')
    .description('host agents in a process of their own: on another machine, or beside `serve --no-runner`')
    .option('--name <name>', "what `spawn --on` calls it (default: its credential's name)")
    .addOption(logFileOption())
    .action(async (flags: RunnerFlags) => (await import('./serve.ts')).serveRunner(shell, flags))

  const runners = program.command('runners').description('list, add and remove runners')

  runners
    .command('list', { isDefault: true })
    .description('list runners, with their harnesses and agents')
    .action(async () => {
      const all = await shell.call('runners.list', {})
      const rows = all.map(({ name, member, live, harnesses, agents }) => {
        return [name, member, live ? 'live' : 'away', harnesses.join(','), agents.join(',')]
      })
      shell.result(all, () => table(['NAME', 'MEMBER', 'STATUS', 'HARNESSES', 'AGENTS'], rows, 'No runners.'))
    })

  runners
    .command('add')
    .description("add a runner and show its credential, for use as that machine's BULLPEN_TOKEN")
    .argument('<name>')
    .action(async (name: string) => {
      const runner = await shell.call('runners.add', { name })
      shell.result(runner, () => `The credential of the runner ${runner.name}, shown this once:\n${runner.token}`)
    })

  runners
    .command('remove')
    .description("revoke a runner's credentials and stop its agents")
    .argument('<member>')
    .action((name: string) => shell.show('runners.remove', { name }, () => `The runner ${name} is removed.`))
}
