import { existsSync } from 'node:fs'
import { z } from 'zod'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import { aboutLeaving, placed } from '../describe.ts'
import type { PermissionRequest, Verdict } from '../harness.ts'
import { detail, editedPaths, summarise } from './describe.ts'
import { leavesSandbox } from './sandbox.ts'
import type { ToolInput } from './wire.ts'

const Asked = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      options: z.array(z.object({ label: z.string(), description: z.string().optional() })).default([]),
      multiSelect: z.boolean().default(false),
    }),
  ),
})

interface Setting {
  sandbox: Sandbox | undefined
  /** Where the session began, and where its shell is now: a `cd` holds for later commands. */
  own: string
  cwd: string | undefined
}

/** What to put before an overseer when Claude Code asks about a tool call. Its questions arrive the same way. */
export function requestFor(
  tool: string,
  given: ToolInput,
  { sandbox, own, cwd }: Setting,
): Omit<PermissionRequest, 'requestId'> {
  const input = tool === 'Bash' ? { ...given, command: placed(String(given.command), cwd, own) } : given
  if (leavesSandbox(tool, input)) return aboutLeaving(tool, String(given.command), sandbox, String(input.command))
  const questions = tool === 'AskUserQuestion' ? Asked.safeParse(input).data?.questions : undefined
  const paths = editedPaths(tool, input)
  const summary = summarise(tool, questions ? { command: questions[0]?.question } : input)
  return { tool, summary, detail: `${reachOf(tool, input)}${detail(tool, input)}`, paths, questions }
}

/** What an edit does besides that which its lines show. */
function reachOf(tool: string, { replace_all, file_path }: ToolInput): string {
  if (tool === 'Edit' && replace_all) return 'At every occurrence in '
  return tool === 'Write' && existsSync(String(file_path)) ? 'In place of all that is in ' : ''
}

export function permissionResponse(input: ToolInput, verdict: Verdict): object {
  if (!verdict.allow) return { behavior: 'deny', message: verdict.reason }
  const { answers } = verdict
  const questions = answers && Asked.safeParse(input).data?.questions
  if (!questions) return { behavior: 'allow', updatedInput: input }
  const byQuestion = questions.map(({ question }, index) => [question, answers[index]?.join(', ')])
  return { behavior: 'allow', updatedInput: { ...input, answers: Object.fromEntries(byQuestion) } }
}
