import { z } from 'zod'
import { contextTokensOf, type Dialect, type Entry, type Frame, type Step, userEntry } from './script.ts'

const Part = z.looseObject({
  text: z.string().optional(),
  functionCall: z.unknown().optional(),
  functionResponse: z.looseObject({ response: z.unknown() }).optional(),
})
const Request = z.looseObject({ contents: z.array(z.looseObject({ role: z.string(), parts: z.array(Part) })) })

/** Google's streamGenerateContent API, as Gemini CLI speaks it. */
export const geminiDialect: Dialect = {
  harness: 'gemini',
  read(body) {
    const history = Request.parse(body).contents.flatMap(({ role, parts }) => parts.map((part) => entry(role, part)))
    return { history, reply: frames }
  },
}

function entry(role: string, { text = '', functionCall, functionResponse }: z.infer<typeof Part>): Entry {
  if (functionCall) return { kind: 'call', text: JSON.stringify(functionCall) }
  if (functionResponse) return { kind: 'result', text: JSON.stringify(functionResponse.response) }
  return role === 'model' ? { kind: 'said', text } : userEntry(text)
}

function toolCall(step: Exclude<Step, { fail: number } | { say: string }>) {
  if ('shell' in step) return { name: 'run_shell_command', args: { command: step.shell } }
  if ('write' in step) return { name: 'write_file', args: { file_path: step.write, content: step.content } }
  return { name: 'hub' in step ? `mcp_bullpen_${step.hub}` : step.tool, args: step.input }
}

function frames(step: Exclude<Step, { fail: number }>): Frame[] {
  const part = 'say' in step ? { text: step.say } : { functionCall: toolCall(step) }
  const input = contextTokensOf(step)
  return [
    {
      candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: input, candidatesTokenCount: 10, totalTokenCount: input + 10 },
    },
  ]
}
