import type { Command } from 'commander'
import { oneLine } from '../../lib/text.ts'
import type { MemoryCommit } from '../../protocol/features/memory/memory.ts'
import { limitOption, textOrStdin } from '../shell/input.ts'
import { readLogin } from '../shell/logins.ts'
import type { Shell } from '../shell/shell.ts'
import { indent, table, when, withRemains } from '../shell/wording.ts'
import { addGroup, named, type WhoseFlags, warnOf } from './whose.ts'

const NOTHING_YET = 'Nothing has been written to this memory yet.'

export function addMemoryCommands(program: Command, shell: Shell): void {
  const { group, add, whose } = addGroup(program, 'memory', 'see and change what agents remember')
  const owner = () => named(shell, whose())

  // Preferences are in the hub's store, so every command needs one. A machine that runs agents for a hub has that one.
  group.hook('preAction', async () => {
    if (!readLogin(shell.home, 'runner')) await (await import('../hub/background.ts')).ensureHub(shell)
  })

  add('status', 'list the files and their problems, and commit edits by hand', true).action(() =>
    status(shell, whose()),
  )

  add('diff [commit]', 'show a change; by default the latest').action((commit?: string) =>
    shell.show('memory.diff', { ...owner(), commit }, (change) =>
      change.commit ? `${showCommit(change.commit)}\n\n${change.diff.trimEnd()}` : NOTHING_YET,
    ),
  )

  add('log', 'list the changes, newest first')
    .addOption(limitOption('changes', 20))
    .action(({ limit }: { limit?: number }) =>
      shell.show('memory.log', { ...owner(), limit }, (commits) => commits.map(showCommit).join('\n') || NOTHING_YET),
    )

  add('show <path>', 'print a file').action((path: string) =>
    shell.show('memory.read', { ...owner(), path }, ({ text }) => text || 'It is empty.'),
  )

  add('search <query...>', 'find files, best match first')
    .addOption(limitOption('files', 8))
    .action(async (words: string[], { limit }: { limit?: number }) => {
      const hits = await shell.call('memory.search', { ...owner(), query: words.join(' '), limit })
      shell.result(hits, () => hits.map(({ path, excerpt }) => `${path}\n${indent(excerpt)}`).join('\n') || 'No match.')
    })

  add('profile', 'list your lasting preferences').action(() => profile(shell, whose()))

  add('remember <text...>', 'record a preference for all of your agents, or with --agent for one').action(
    (words: string[]) => remember(shell, whose(), words.join(' ')),
  )

  add('forget <text...>', 'erase a preference, a line or a file, from the history too').action((words: string[]) =>
    shell.show('memory.forget', { ...owner(), text: words.join(' ') }, (gone) =>
      withRemains(`Forgot: ${gone.text}`, gone.remains),
    ),
  )
}

async function status(shell: Shell, flags: WhoseFlags): Promise<void> {
  const found = await shell.call('memory.status', named(shell, flags))
  warnOf(shell, found.problems)
  shell.result(found, ({ directory, files, count, lastCommit }) => {
    const whose = flags.agent ?? (flags.role ? `this project's ${flags.role} agents` : "this project's standing agent")
    const rows = files.map(({ path, characters, limit, readOnly, description }) => [
      path,
      `${characters}/${limit}${readOnly ? ' read-only' : ''}`,
      oneLine(description, 70),
    ])
    return [
      `The memory of ${whose}: ${directory}`,
      table(['FILE', 'CHARACTERS', 'ABOUT'], rows, 'No files.'),
      ...(count > files.length ? [`And ${count - files.length} more.`] : []),
      lastCommit ? `Last change: ${showCommit(lastCommit)}` : NOTHING_YET,
    ].join('\n')
  })
}

async function profile(shell: Shell, flags: WhoseFlags): Promise<void> {
  await shell.show('memory.profile', named(shell, flags), ({ preferences, text }) => {
    const none = 'No preferences yet. Tell an agent one ("always use pnpm"), or run `bullpen memory remember TEXT`.'
    if (flags.agent || flags.role) return text || none
    const rows = preferences.map((one) => [one.id, one.createdAt.slice(0, 10), one.source ?? 'command', one.text])
    const others = (text ?? '')
      .split('\n')
      .filter((line) => line && !preferences.some(({ id }) => line.endsWith(`[${id}]`)))
    return [
      table(['ID', 'DATE', 'FROM', 'PREFERENCE'], rows, none),
      ...(rows.length > 0 ? ['To undo one: bullpen memory forget ID'] : []),
      ...(others.length > 0 ? ["\nAlso in the standing agent's profile:", ...others] : []),
    ].join('\n')
  })
}

async function remember(shell: Shell, flags: WhoseFlags, given: string): Promise<void> {
  const text = (await textOrStdin(given)).replace(/\s+/g, ' ')
  const reach = flags.agent ?? (flags.role ? `the ${flags.role} agents` : 'all of your agents')
  await shell.show('memory.remember', { ...named(shell, flags), text }, (kept) =>
    kept.added ? `Remembered for ${reach}: ${kept.text}` : 'That is remembered already.',
  )
}

function showCommit({ id, at, subject }: MemoryCommit): string {
  return `${id}  ${when(at)}  ${subject}`
}
