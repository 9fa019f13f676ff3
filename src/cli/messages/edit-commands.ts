import type { Command } from 'commander'
import type { Revised } from '../../protocol/features/edits/index.ts'
import { textOrStdin } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { withRemains } from '../shell/wording.ts'

export function addEditCommands(program: Command, shell: Shell): void {
  const message = program.command('message').description('edit or delete a message, or save its files')
  message
    .command('save')
    .description("write a message's attachments into the current directory")
    .argument('<id>')
    .action(async (id: string) =>
      shell.result(await (await import('./files.ts')).save(shell, id), (paths) => paths.join('\n')),
    )

  message
    .command('edit')
    .description('replace the text of your message, and erase the words that it no longer has')
    .argument('<id>')
    .argument('<text...>', 'or - to read it from stdin')
    .action(async (id: string, words: string[]) =>
      shell.show('messages.edit', { id, text: await textOrStdin(words.join(' ')) }, (edited) => told('Edited', edited)),
    )

  message
    .command('delete')
    .description("erase your message, or as an owner anyone's, and say where copies remain")
    .argument('<id>')
    .action((id: string) => shell.show('messages.delete', { id }, (deleted) => told('Deleted', deleted)))
}

function told(verb: string, { id, warnings, remains }: Revised): string {
  return withRemains([`${verb} ${id}.`, ...warnings].join(' '), remains)
}
