import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { type Counts, commandOf, type Dialect, type Frame, userEntry } from './dialect.ts'
import type { Call, Entry, Reply } from './script.ts'

const Message = z.looseObject({
  role: z.string(),
  content: z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]).nullish(),
  tool_calls: z.array(z.unknown()).nullish(),
})
const Request = z.looseObject({
  model: z.string(),
  messages: z.array(Message),
  tools: z.array(z.looseObject({ function: z.looseObject({ name: z.string() }) })).default([]),
})

type Speaker = 'opencode' | 'copilot'

/** What Copilot puts before and after a prompt. */
const WRAPPING = /^<current_datetime>.*<\/current_datetime>\s*|\s*<system_reminder>[\s\S]*$/g

/** OpenAI's Chat Completions API. Its two speakers name their tools differently, so each has an address of its own. */
export function chatDialect(harness: Speaker): Dialect {
  return {
    harness,
    sessionHeader: 'x-session-id',
    closing: 'data: [DONE]\n\n',
    read(body) {
      const { model, messages, tools } = Request.parse(body)
      return {
        history: messages.flatMap(entries),
        tools: tools.map((tool) => tool.function.name),
        reply: (step, tokens) => frames(harness, model, step, tokens),
      }
    },
    overQuota: ({ message }) => ({
      body: { error: { type: 'insufficient_quota', code: 'insufficient_quota', message } },
    }),
  }
}

function entries({ role, content, tool_calls }: z.infer<typeof Message>): Entry[] {
  const texts = typeof content === 'string' ? [content] : (content ?? []).map(({ text = '' }) => text)
  if (role === 'tool') return [{ kind: 'result', text: texts.join('\n') }]
  if (role === 'user') return texts.map((text) => userEntry(text.replace(WRAPPING, '')))
  return [
    ...texts.filter(Boolean).map((text): Entry => ({ kind: role === 'assistant' ? 'said' : 'context', text })),
    ...(tool_calls ?? []).map((call): Entry => ({ kind: 'call', text: JSON.stringify(call) })),
  ]
}

function toolCall(harness: Speaker, step: Call): [string, unknown] {
  if ('tool' in step) return [step.tool, step.input]
  if ('shell' in step) return ['bash', { command: commandOf(step), description: 'scripted' }]
  if ('hub' in step) return [`bullpen${harness === 'opencode' ? '_' : '-'}${step.hub}`, step.input]
  if (harness === 'opencode') return ['write', { filePath: step.write, content: step.content }]
  return ['create', { path: step.write, file_text: step.content }]
}

function deltaOf(harness: Speaker, step: Reply) {
  if ('say' in step) return { content: step.say }
  const [name, input] = toolCall(harness, step)
  const call = { index: 0, id: randomUUID(), type: 'function', function: { name, arguments: JSON.stringify(input) } }
  return { tool_calls: [call] }
}

function frames(harness: Speaker, model: string, step: Reply, tokens: Counts): Frame[] {
  const chunk = { id: randomUUID(), object: 'chat.completion.chunk', created: 0, model }
  return [
    { ...chunk, choices: [{ index: 0, delta: { role: 'assistant', ...deltaOf(harness, step) }, finish_reason: null }] },
    {
      ...chunk,
      choices: [{ index: 0, delta: {}, finish_reason: 'say' in step ? 'stop' : 'tool_calls' }],
      usage: {
        prompt_tokens: tokens.allInput,
        prompt_tokens_details: { cached_tokens: tokens.cacheReadTokens },
        completion_tokens: tokens.outputTokens,
        total_tokens: tokens.allInput + tokens.outputTokens,
      },
    },
  ]
}
