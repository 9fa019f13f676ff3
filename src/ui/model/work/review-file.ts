// A review that is written in an editor: the diff comes quoted, and what is typed between its lines is a comment there.

import { parsePatch } from 'diff'
import { kept } from '../../../lib/maps.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { Verdict } from '../../../protocol/features/changes/details.ts'
import type { SeenPlace } from '../../../protocol/features/comments/comment.ts'

const HEADER = `> Write a summary above the first file, and a comment under any line of the diff.
> Lines that start with ">" are not sent. Change the verdict to approve, comment or request-changes.
`
const VERDICT = /^verdict:\s*(.*?)\s*$/i

export interface WrittenReview {
  verdict: Verdict
  text: string
  comments: { place: SeenPlace; text: string }[]
}

/** Each line of the file, and where a comment under it would go. */
function quotedLines(patch: string): { line: string; place?: SeenPlace }[] {
  return patch.split(/^(?=diff --git |\[")/m).flatMap((part) => {
    const [file] = part.startsWith('diff') ? parsePatch(part) : []
    if (!file?.hunks.length)
      return part
        .trimEnd()
        .split('\n')
        .map((line) => ({ line: `> ${line}` }))
    const path = (file.newFileName === '/dev/null' ? file.oldFileName : file.newFileName)?.replace(/^[ab]\//, '') ?? ''
    const lines = file.hunks.flatMap(({ oldStart, newStart, lines: rows }) => {
      let [before, after] = [oldStart - 1, newStart - 1]
      return [
        { line: `> @@ ${path}:${newStart}` },
        ...rows
          .filter((row) => !row.startsWith('\\'))
          .map((row) => {
            if (!row.startsWith('+')) before++
            if (!row.startsWith('-')) after++
            const place: SeenPlace = row.startsWith('-')
              ? { path, side: 'old', line: before }
              : { path, side: 'new', line: after }
            return { line: `> ${row}`, place }
          }),
      ]
    })
    return [{ line: `> ===== ${path}` }, ...lines]
  })
}

export function reviewFile(about: string, patch: string): string {
  const lines = quotedLines(patch).map(({ line }) => line.trimEnd())
  return `${about.replace(/^/gm, '> ').replace(/ +$/gm, '')}\n>\n${HEADER}verdict: request-changes\n\n\n${lines.join('\n')}\n`
}

/** An editor may trim or convert the ends of lines, and the person may delete parts of the diff. */
export function readReview(written: string, patch: string): WrittenReview {
  const quoted = quotedLines(patch)
  const said = new Map<SeenPlace | undefined, string[]>()
  let [next, verdict] = [0, '']
  let place: SeenPlace | undefined
  for (const line of written.replace(/^\uFEFF/, '').split(/\r?\n/)) {
    const given = verdict === '' && VERDICT.exec(line)?.[1]
    if (given) verdict = given.toLowerCase().replace(/[ _]/, '-')
    else if (!line.startsWith('>')) kept(said, place, () => []).push(line)
    else if (verdict !== '') {
      let found = next
      while (found < quoted.length && quoted[found]?.line.trimEnd() !== line.trimEnd()) found++
      if (found < quoted.length)
        [next, place] = [
          found + 1,
          quoted[found]?.place ?? quoted.slice(found, found + 3).find((one) => one.place)?.place,
        ]
      // A quotation in the person's own words.
      else kept(said, place, () => []).push(line)
    }
  }
  const parsed = Verdict.safeParse(verdict)
  if (!parsed.success)
    throw new BullpenError(
      'invalid_input',
      `The review needs a line "verdict: ${Verdict.options.join(' | ')}"${verdict && `, and has "${verdict}"`}.`,
    )
  const textAt = (at: SeenPlace | undefined) => (said.get(at) ?? []).join('\n').trim()
  const comments = [...said.keys()].flatMap((at) => (at && textAt(at) ? { place: at, text: textAt(at) } : []))
  return { verdict: parsed.data, text: textAt(undefined), comments }
}
