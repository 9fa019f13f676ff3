import { z } from 'zod'
import { ERASED, Quotations } from '../lib/quotations.ts'
import { entriesOf } from './profile.ts'

/** What is to go from a memory and from its whole history. */
export const Erased = z.object({
  /** Statements, without their bullets and dates. */
  lines: z.array(z.string()),
  preferenceIds: z.array(z.string()),
  /** Whole files. */
  paths: z.array(z.string()),
})

export type Erased = z.infer<typeof Erased>

/** Gives a function that takes those lines out of a text, and their words out of any line that quotes one whole. */
export function eraser({ lines, preferenceIds }: Erased, leavesMark = false): (text: string) => string {
  const quotations = new Quotations({ parts: lines, whole: true })
  return (content) => {
    const kept = entriesOf(content).flatMap(({ line, text, id }) => {
      if (!lines.includes(text.trim()) && !(id && preferenceIds.includes(id))) return line
      return leavesMark ? `- ${ERASED}${id ? ` [${id}]` : ''}` : []
    })
    // A preference that still holds is no quotation, though it may begin with the same words.
    return kept
      .join('\n')
      .split(/^([-*] .* \[p\d+\])$/m)
      .map((part, at) => (at % 2 === 1 ? part : quotations.scrub(part)))
      .join('')
  }
}
