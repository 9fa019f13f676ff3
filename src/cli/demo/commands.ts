import type { Command } from 'commander'
import type { Shell } from '../shell/shell.ts'

export function addDemoCommand(program: Command, shell: Shell): void {
  program
    .command('demo')
    .description('watch real Claude Code and Codex ship a small backlog, with a scripted model and no account')
    .action(async () => (await import('./demo.ts')).demo(shell))
}
