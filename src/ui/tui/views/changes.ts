import { count } from '../../../lib/text.ts'
import type { Change } from '../../../protocol/features/changes/change.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import { checksInShort } from '../../../protocol/features/changes/wording.ts'
import { placeIn } from '../../../protocol/features/comments/wording.ts'
import { isOwner } from '../../model/state.ts'
import { ageOf, allChanges, CHANGE_TONES, landShown, sentInShort, stateInShort } from '../../model/work/changes.ts'
import { changeText } from '../../model/work/review-text.ts'
import { wholeDiff } from '../../model/work/whole-diff.ts'
import { toned } from '../marks.ts'
import { bold, dim, joined, span, spread } from '../text/line.ts'
import { verbatim } from '../text/markdown.ts'
import { wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import type { Action, View } from '../view.ts'
import { List } from './list.ts'
import { Page, perWidth } from './page.ts'
import { ask, confirm } from './prompt.ts'

export function changesView(ui: Ui): View {
  const changes = ui.watch(allChanges())
  return new List(ui, {
    title: () => [bold('Changes')],
    items: changes.snapshot,
    close: changes.close,
    empty: 'No changes. A run makes one, and so does an agent with a worktree of its own.',
    rows: (change, width) => [
      spread([bold(change.title)], [dim(`${change.id} ${ageOf(change.createdAt)}`)], width),
      joined([
        [toned(CHANGE_TONES[change.state], stateInShort(change))],
        [dim(change.author)],
        [dim(`checks: ${checksInShort(change)}`)],
      ]),
    ],
    actions: (change) => (change ? [{ key: 'enter', label: 'open', run: () => openChange(ui, change.id) }] : []),
  })
}

/** The diff is read once, so that what is landed is what was on screen. */
export async function openChange(ui: Ui, id: string, onlyNew = false): Promise<void> {
  const { client } = ui.team
  ui.say(`Reading ${id}…`, 'busy')
  const details = await client.call('changes.show', { ref: id })
  const diff = details.state === 'dropped' ? undefined : await wholeDiff(client, { ref: id, onlyNew })
  const comments = await client.call('comments.list', { ref: id, patchId: diff?.patchId })
  ui.say('')

  const showOther = () => {
    ui.back()
    return openChange(ui, id, !onlyNew)
  }
  const actions = [
    ...(diff && isOwner(ui.state) && !isFinished(details.state) ? ownersActions(ui, details, diff.patchId) : []),
    ...(diff?.hasNew ? [{ key: 'n', label: onlyNew ? 'all of it' : 'what is new', run: showOther }] : []),
  ]
  const text = (width: number) => [
    ...wrap([span(changeText(details, comments))], width),
    [],
    ...(diff ? verbatim(diff.patch, width, 'diff') : []),
  ]
  const totals = diff ? ` ${onlyNew ? 'new: ' : ''}${count(diff.total, 'file')}, +${diff.added} -${diff.removed}` : ''
  ui.push(
    new Page(ui, { title: () => [bold(`Change ${id}`), dim(totals)], lines: perWidth(text), actions: () => actions }),
  )
}

function ownersActions(ui: Ui, { id, base, title }: Change, patchId: string): Action[] {
  const { client } = ui.team
  const thenBack = (act: () => Promise<string | false>) => async () => {
    const said = await act()
    if (!said) return
    ui.back()
    ui.say(said)
  }
  const land = async () => (await confirm(ui, `Land ${id} on ${base}?`, title)) && landShown(client, id, patchId)
  const comment = async () => {
    const typed = await ask(ui, 'A comment, as FILE:LINE and your words. It goes with your review')
    const found = typed && placeIn(typed)
    if (!typed) return
    await client.call('comments.draft', {
      ref: id,
      patchId,
      ...(found ? { place: found.place, text: found.rest } : { text: typed }),
    })
    ui.say('It is kept as a draft.')
  }
  const sendBack = async () => {
    const text = await ask(ui, 'What should change? Your drafts go with it')
    return (
      text !== undefined &&
      sentInShort(await client.call('comments.send', { ref: id, verdict: 'request-changes', text }))
    )
  }
  const drop = async () =>
    (await confirm(ui, `Drop ${id}?`, 'Its work is saved to a ref.')) &&
    (await client.call('changes.drop', { ref: id })).detail
  return [
    { key: 'l', label: 'land', run: thenBack(land) },
    { key: 'c', label: 'comment', run: comment },
    { key: 'r', label: 'request changes', run: thenBack(sendBack) },
    { key: 'x', label: 'drop', run: thenBack(drop) },
  ]
}
