import { oneLine } from '../../lib/text.ts'
import type { MemoryCommit } from '../../protocol/features/memory/memory.ts'
import { ensureHub } from '../ensure-hub.ts'
import { textOrStdin } from '../input.ts'
import { readLogin } from '../logins.ts'
import type { Shell } from '../shell.ts'
import { indent, table, when } from '../wording.ts'
import { named, type WhoseFlags, warnOf } from './whose.ts'

const NOTHING_YET = 'Nothing has been written to this memory yet.'

/** Preferences are in the hub's store, so every command needs one. A machine that runs agents for a hub has that one. */
export async function reachHub(shell: Shell): Promise<void> {
  if (!readLogin(shell.home, 'runner')) await ensureHub(shell)
}

export async function status(shell: Shell, flags: WhoseFlags): Promise<void> {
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

export async function diff(shell: Shell, flags: WhoseFlags, commit?: string): Promise<void> {
  const change = await shell.call('memory.diff', { ...named(shell, flags), commit })
  shell.result(change, () => (change.commit ? `${showCommit(change.commit)}\n\n${change.diff.trimEnd()}` : NOTHING_YET))
}

export async function log(shell: Shell, flags: WhoseFlags, limit?: number): Promise<void> {
  const commits = await shell.call('memory.log', { ...named(shell, flags), limit })
  shell.result(commits, () => commits.map(showCommit).join('\n') || NOTHING_YET)
}

export async function show(shell: Shell, flags: WhoseFlags, path: string): Promise<void> {
  shell.result(await shell.call('memory.read', { ...named(shell, flags), path }), ({ text }) => text || 'It is empty.')
}

export async function search(shell: Shell, flags: WhoseFlags, query: string, limit?: number): Promise<void> {
  const hits = await shell.call('memory.search', { ...named(shell, flags), query, limit })
  shell.result(hits, () => hits.map(({ path, excerpt }) => `${path}\n${indent(excerpt)}`).join('\n') || 'No match.')
}

export async function profile(shell: Shell, flags: WhoseFlags): Promise<void> {
  shell.result(await shell.call('memory.profile', named(shell, flags)), ({ preferences, text }) => {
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

export async function remember(shell: Shell, flags: WhoseFlags, given: string): Promise<void> {
  const text = (await textOrStdin(given)).replace(/\s+/g, ' ')
  const reach = flags.agent ?? (flags.role ? `the ${flags.role} agents` : 'all of your agents')
  shell.result(await shell.call('memory.remember', { ...named(shell, flags), text }), (kept) =>
    kept.added ? `Remembered for ${reach}: ${kept.text}` : 'That is remembered already.',
  )
}

export async function forget(shell: Shell, flags: WhoseFlags, text: string): Promise<void> {
  shell.result(await shell.call('memory.forget', { ...named(shell, flags), text }), (gone) => `Forgot: ${gone.text}`)
}

function showCommit({ id, at, subject }: MemoryCommit): string {
  return `${id}  ${when(at)}  ${subject}`
}
