import type { Command } from 'commander'
import type { Shell } from '../shell/shell.ts'

const transfer = () => import('./transfer.ts')

export function addStoreCommands(program: Command, shell: Shell): void {
  program
    .command('backup')
    .description("write a compressed, consistent copy of the store and of agents' memory, even while hubs are running")
    .argument('[file]', 'by default a new one in BULLPEN_HOME/store/backups')
    .option('--force', 'replace the file if it exists')
    .action(async (file: string | undefined, { force = false }) => (await transfer()).backup(shell, file, force))

  program
    .command('export')
    .description('write the store as JSON Lines, which either database can import')
    .argument('[file]', 'a name ending in .gz compresses it', '-')
    .option('--force', 'replace the file if it exists')
    .action(async (file: string, { force = false }) => (await transfer()).exportTo(shell, file, { force }))

  const loads = [
    ['restore', 'a backup', 'restore'],
    ['import', 'an export', 'importFrom'],
  ] as const
  for (const [name, source, load] of loads) {
    program
      .command(name)
      .description(`make the store from ${source}, all or nothing; no hub may be running`)
      .argument('<file>', '- reads stdin')
      .option('-y, --yes', 'replace the team that is there')
      .action(async (file: string, { yes = false }) => (await transfer())[load](shell, file, yes))
  }
}
