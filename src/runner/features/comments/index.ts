import { fairShares } from '../../../lib/shares.ts'
import { clip, inert } from '../../../lib/text.ts'
import type { Comment } from '../../../protocol/features/comments/comment.ts'
import { REVIEW_LIMITS } from '../../../protocol/features/comments/comment.ts'
import { placeText } from '../../../protocol/features/comments/wording.ts'
import type { RunnerFeature } from '../../core/feature.ts'

/** Gives the author of a change the comments that wait for its answer, each with its code. */
export const comments: RunnerFeature = {
  session: () => ({
    async section({ wake: { comments, change }, prompts }) {
      if (!comments || !change) return undefined
      const shown = comments.map(show)
      const shares = fairShares(
        shown.map(({ length }) => length),
        2 * REVIEW_LIMITS.characters,
      )
      // The tag is random, so that neither a comment nor its code can close it.
      const tag = `comment-${crypto.randomUUID().slice(0, 6)}`
      const wrapped = shown.map((text, at) => `<${tag}>\n${inert(clip(text, shares[at] ?? 0))}\n</${tag}>`)
      return [prompts('change/comments', { id: change.id }), ...wrapped].join('\n')
    },
  }),
}

function show({ id, author, text, original, severity, replies }: Comment): string {
  const heading = `${id}${original ? ` at ${placeText(original)}` : ''}${severity ? `, ${severity}` : ''}`
  const code = original?.lines.map((line, at) => {
    const number = original.firstLine + at
    return `${number >= (original.startLine ?? original.line) && number <= original.line ? '>' : ' '} ${number} | ${line}`
  })
  return [heading, ...(code ?? []), ...[{ author, text }, ...replies].map((one) => `${one.author}: ${one.text}`)].join(
    '\n',
  )
}
