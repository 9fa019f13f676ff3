import type { Command } from 'commander'
import type { Shell } from '../shell/shell.ts'

export function addUninstallCommand(program: Command, shell: Shell): void {
  program
    .command('uninstall')
    .description('stop everything, reverse `setup` and the service, save unmerged work, and list what remains')
    .option('--purge', "also delete the team's record, memory, settings and worktrees")
    .option('--dry-run', 'only say what it would do')
    .action(async (flags: { purge?: boolean; dryRun?: boolean }) => {
      const { showUninstalled, uninstall } = await import('./uninstall.ts')
      const report = await shell.during('Uninstalling', uninstall(shell, flags))
      shell.result(report, showUninstalled)
      if (report.incomplete) process.exitCode = 1
    })
}
