// A change and its comments as plain text, for the command line and the terminal UI.

import { oneLine } from '../../../lib/text.ts'
import type { ChangeDetails } from '../../../protocol/features/changes/details.ts'
import { resultOf, sourceOf, VERDICT_WORDS } from '../../../protocol/features/changes/wording.ts'
import type { Comment } from '../../../protocol/features/comments/comment.ts'
import { placeText } from '../../../protocol/features/comments/wording.ts'
import { stateInShort } from './changes.ts'

const indented = (text: string) => text.trimEnd().replace(/^/gm, '  ')

export function commentText({
  id,
  author,
  text,
  place,
  outdated,
  severity,
  replies,
  resolvedBy,
  isDraft,
}: Comment): string {
  const marks = [severity, outdated && 'outdated', isDraft && 'draft', resolvedBy && `settled by ${resolvedBy}`].filter(
    Boolean,
  )
  const heading = `${id}${place ? ` at ${placeText(place)}` : ''}${marks.length > 0 ? ` (${marks.join(', ')})` : ''}`
  return [heading, ...[{ author, text }, ...replies].map((one) => indented(`${one.author}: ${one.text}`))].join('\n')
}

export function changeText(change: ChangeDetails, comments: Comment[]): string {
  const { id, title, author, base, detail, description, reasons, rounds, concerns, history } = change
  const section = (name: string, parts: string[]) =>
    parts.length > 0 ? `${name}\n${parts.map(indented).join('\n')}` : ''
  const checks = rounds[0]?.checks.map(
    (check) => `${check.command}: ${resultOf(check)}${check.exitCode === 0 ? '' : `\n${indented(check.output)}`}`,
  )
  return [
    `${id} ${title}\nBy ${author}${base ? `, for ${base}` : ''}: ${stateInShort(change)}. ${detail}`.trim(),
    description.trim(),
    section(
      'Why',
      reasons.map((reason) => `${sourceOf(reason)}: ${oneLine(reason.text, 400)}`),
    ),
    section('Checks', checks ?? []),
    section(
      'Concerns',
      concerns.map(({ text }) => text),
    ),
    section(
      'Reviews',
      history.map(({ by, verdict, text }) => `${by} ${VERDICT_WORDS[verdict]}${text && `: ${text}`}`),
    ),
    section('Comments', comments.map(commentText)),
  ]
    .filter(Boolean)
    .join('\n\n')
}
