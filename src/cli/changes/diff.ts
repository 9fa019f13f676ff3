import { count, oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Input } from '../../protocol/operations.ts'
import type { Shell } from '../shell/shell.ts'

/** The patch goes to stdout a page at a time, and all else to stderr, so that it can be piped. */
export async function showDiff(shell: Shell, wanted: Input<'changes.diff'>): Promise<void> {
  const whole = await shell.during('Reading the change', shell.call('changes.diff', wanted))
  const { id, patchId, base, conflicts, total, added, removed } = whole
  for (let page = whole; ; ) {
    if (!shell.json && page.patch !== '') shell.say(page.patch.replace(/\n$/, ''))
    if (page.next === null) break
    page = await shell.call('changes.diff', { ...wanted, ref: id, skip: page.next })
    if (page.patchId !== patchId)
      throw new BullpenError('conflict', `${id} changed while it was being shown.`, 'Run this again.')
    if (shell.json) Object.assign(whole, { files: [...whole.files, ...page.files], patch: whole.patch + page.patch })
  }
  if (shell.json) return shell.printJson({ ...whole, next: null })
  shell.note(`${id}: ${count(total, 'file')}, +${added} -${removed}${base ? `, for ${base}` : ''}.`)
  const { concerns } = await shell.call('changes.show', { ref: id })
  shell.warn(concerns.filter(({ kind }) => kind === 'secret').map(({ text }) => text))
  if (conflicts.length > 0)
    shell.warn([
      `It conflicts with ${base} in ${oneLine(conflicts.join(', '), 400)}. \`bullpen land ${id}\` sends it back to its author.`,
    ])
}
