import type { Command } from 'commander'
import { oneLine } from '../../lib/text.ts'
import type { Input } from '../../protocol/operations.ts'
import { limitOption, moment } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { table, when } from '../shell/wording.ts'

export function addAuditCommand(program: Command, shell: Shell): void {
  program
    .command('audit')
    .description('show who approved, granted, landed, erased or invited what')
    .option('--since <when>', 'a date, a time, or a while ago such as 12h or 7d', moment)
    .option('--by <name>', "only that member's acts")
    .addOption(limitOption('acts', 100))
    .action((flags: Input<'audit.list'>) =>
      shell.show('audit.list', flags, (acts) => {
        const rows = acts.map(({ at, by, text }) => [when(at), by, oneLine(text, 300)])
        return table(['WHEN', 'WHO', 'WHAT'], rows, 'Nothing is on record.')
      }),
    )
}
