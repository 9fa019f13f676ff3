import { z } from 'zod'
import { tryJson } from '../../../lib/json.ts'
import { oneLine } from '../../../lib/text.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { type Finding, SupervisorVerdict } from '../../../protocol/features/supervision/supervision.ts'

export type Opinion = Pick<Finding, 'verdict' | 'text'>

const Shape = z.object({
  verdict: SupervisorVerdict,
  message: z.string().describe('For the agent, or with `escalate` for a person. Empty with `ok`'),
})

const Answer = Shape.partial({ message: true }).refine(({ verdict, message }) => verdict === 'ok' || message?.trim())

export const VERDICT_SCHEMA = z.toJSONSchema(Shape)

/** Takes one JSON object, bare or with a code fence or words around it. Anything else is an error, and never `ok`. */
export function readVerdict(reply: string): Opinion {
  const answer = Answer.safeParse(tryJson(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1))).data
  if (answer) return { verdict: answer.verdict, text: oneLine(answer.message ?? '', 1500) }
  return { verdict: 'error', text: `Its answer was not a verdict: ${quote(oneLine(reply, 300))}` }
}
