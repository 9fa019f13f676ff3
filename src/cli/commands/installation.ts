import { Argument, type Command } from 'commander'
import type { Shell } from '../shell.ts'

export function addInstallationCommands(program: Command, shell: Shell): void {
  program
    .command('uninstall')
    .description('stop everything, reverse `setup` and the service, save unmerged work, and list what remains')
    .option('--purge', "also delete the team's record, memory, settings and worktrees")
    .option('--dry-run', 'only say what it would do')
    .action(async (flags: { purge?: boolean; dryRun?: boolean }) => {
      const { showUninstalled, uninstall } = await import('../upgrade/uninstall.ts')
      const report = await shell.during('Uninstalling', uninstall(shell, flags))
      shell.result(report, showUninstalled)
      if (report.incomplete) process.exitCode = 1
    })

  program
    .command('completion')
    .description('print the script that completes commands, flags and names in your shell')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(async (name: 'bash' | 'zsh' | 'fish') => {
      const { SCRIPTS } = await import('../completion.ts')
      shell.result({ shell: name, script: SCRIPTS[name] }, ({ script }) => script)
    })

  program
    .command('__complete', { hidden: true })
    .argument('<line>')
    .action(async (line: string) => {
      const candidates = await (await import('../completion.ts')).complete(program, shell, line)
      for (const candidate of candidates) shell.say(candidate.filter(Boolean).join('\t'))
      if (candidates.length === 0) process.exitCode = 1
    })
}
