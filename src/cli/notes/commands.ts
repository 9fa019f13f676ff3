import type { Command } from 'commander'
import { hasCode } from '../../protocol/core/errors.ts'
import type { Notes } from '../../protocol/features/notes/index.ts'
import { channelName, limitOption, textOrStdin, wholeNumber } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { table, when } from '../shell/wording.ts'

export function addNotesCommands(program: Command, shell: Shell): void {
  const notes = program.command('notes').description("read and write a channel's notes page")
  const command = (name: string, description: string, isDefault = false) =>
    notes
      .command(name, { isDefault })
      .description(description)
      .argument('<channel>', 'with or without the #', channelName)
  const saved = ({ channel, version }: Notes) => `The notes of ${channel} are at version ${version}.`

  command('show', 'print the page; its version goes to stderr', true)
    .option('--at <version>', 'an earlier version', wholeNumber)
    .action(async (channel: string, { at }: { at?: number }) => {
      const page = await shell.call('notes.read', { channel, version: at })
      if (page.updatedAt)
        shell.note(`${page.channel}, version ${page.version}, by ${page.author}, ${when(page.updatedAt)}`)
      const none = `${page.channel} has no notes yet. \`bullpen notes write '${page.channel}' TEXT\` starts them.`
      shell.result(page, ({ version, text }) => (version === 0 ? none : text))
    })

  command('write', 'replace the page; if it has changed since you read it, you get the current text instead')
    .argument('<text>', 'the whole page, or - to read it from stdin')
    .option('--base <version>', 'the version that you read; 0 for a new page', wholeNumber, 0)
    .action(async (channel: string, text: string, { base }: { base: number }) =>
      shell.show('notes.write', { channel, text: await textOrStdin(text), version: base }, saved),
    )

  command('append', 'add lines at the end of the page')
    .argument('<text>', 'or - to read it from stdin')
    .action(async (channel: string, text: string) =>
      shell.result(await append(shell, channel, await textOrStdin(text)), saved),
    )

  command('history', "list the page's versions")
    .addOption(limitOption('versions', 50))
    .action(async (channel: string, { limit }: { limit?: number }) => {
      const versions = await shell.call('notes.history', { channel, limit })
      const rows = versions.map(({ version, author, updatedAt }) => [version, author, updatedAt && when(updatedAt)])
      shell.result(versions, () => table(['VERSION', 'BY', 'WHEN'], rows, 'No versions.'))
    })
}

/** An addition clashes with nobody's change, so a stale one is simply made again. */
async function append(shell: Shell, channel: string, addition: string): Promise<Notes> {
  for (;;) {
    const { text, version } = await shell.call('notes.read', { channel })
    try {
      return await shell.call('notes.write', { channel, version, text: text ? `${text}\n${addition}` : addition })
    } catch (error) {
      if (!hasCode(error, 'conflict')) throw error
    }
  }
}
