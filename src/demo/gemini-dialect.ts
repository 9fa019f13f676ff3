import { z } from 'zod'
import { type Counts, commandOf, type Dialect, type Frame, userEntry } from './dialect.ts'
import type { Call, Entry, Reply } from './script.ts'

const Part = z.looseObject({
  text: z.string().optional(),
  functionCall: z.unknown().optional(),
  functionResponse: z.looseObject({ response: z.unknown() }).optional(),
})
const Request = z.looseObject({
  contents: z.array(z.looseObject({ role: z.string(), parts: z.array(Part) })),
  tools: z
    .array(z.looseObject({ functionDeclarations: z.array(z.looseObject({ name: z.string() })).default([]) }))
    .default([]),
})

/** Google's streamGenerateContent API, as Gemini CLI speaks it. */
export const geminiDialect: Dialect = {
  harness: 'gemini',
  read(body) {
    const { contents, tools } = Request.parse(body)
    const history = contents.flatMap(({ role, parts }) => parts.map((part) => entry(role, part)))
    return { history, tools: tools.flatMap((tool) => tool.functionDeclarations.map(({ name }) => name)), reply: frames }
  },
  overQuota({ message: why, resetsInSeconds }) {
    const retry = { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${resetsInSeconds}s` }
    const daily = {
      '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
      violations: [{ quotaId: 'RequestsPerDay' }],
    }
    const message = `${why}.${resetsInSeconds ? ` Please retry in ${resetsInSeconds}s.` : ''}`
    return {
      body: { error: { code: 429, status: 'RESOURCE_EXHAUSTED', message, details: [resetsInSeconds ? retry : daily] } },
    }
  },
}

function entry(role: string, { text = '', functionCall, functionResponse }: z.infer<typeof Part>): Entry {
  if (functionCall) return { kind: 'call', text: JSON.stringify(functionCall) }
  if (functionResponse) return { kind: 'result', text: JSON.stringify(functionResponse.response) }
  return role === 'model' ? { kind: 'said', text } : userEntry(text)
}

function toolCall(step: Call) {
  if ('shell' in step) return { name: 'run_shell_command', args: { command: commandOf(step) } }
  if ('write' in step) return { name: 'write_file', args: { file_path: step.write, content: step.content } }
  return { name: 'hub' in step ? `mcp_bullpen_${step.hub}` : step.tool, args: step.input }
}

function frames(step: Reply, tokens: Counts): Frame[] {
  const part = 'say' in step ? { text: step.say } : { functionCall: toolCall(step) }
  return [
    {
      candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
      usageMetadata: {
        promptTokenCount: tokens.allInput,
        cachedContentTokenCount: tokens.cacheReadTokens,
        candidatesTokenCount: tokens.outputTokens,
        totalTokenCount: tokens.allInput + tokens.outputTokens,
      },
    },
  ]
}
