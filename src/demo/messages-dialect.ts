import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import type { Counts, Dialect, Frame } from './dialect.ts'
import type { Call, Entry, Reply } from './script.ts'

const Block = z.looseObject({ type: z.string(), text: z.string().optional(), content: z.unknown().optional() })
const Request = z.looseObject({
  model: z.string(),
  tools: z.array(z.looseObject({ name: z.string() })).default([]),
  messages: z.array(z.looseObject({ role: z.string(), content: z.union([z.string(), z.array(Block)]) })),
})

/** What Claude Code itself puts into user messages. */
const INJECTED =
  /^(<system-reminder>|Base directory for this skill:|Skill \S+ is already loaded|\[Request interrupted|\[Image[: ])/

/** Anthropic's Messages API, as Claude Code speaks it. */
export const messagesDialect: Dialect = {
  harness: 'claude',
  sessionHeader: 'x-claude-code-session-id',
  outputTool: 'StructuredOutput',
  read(body) {
    const { model, messages, tools } = Request.parse(body)
    const history = messages.flatMap(({ role, content }) => {
      const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content
      return blocks.map((block) => entry(role, block))
    })
    return { history, tools: tools.map(({ name }) => name), reply: (step, tokens) => frames(model, step, tokens) }
  },
  overQuota: ({ message, resetsAt }) => ({
    body: { type: 'error', error: { type: 'rate_limit_error', message } },
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      ...(resetsAt && { 'anthropic-ratelimit-unified-reset': resetsAt }),
    },
  }),
}

function entry(role: string, block: z.infer<typeof Block>): Entry {
  if (block.type === 'tool_use') return { kind: 'call', text: JSON.stringify(block) }
  if (block.type === 'tool_result') {
    return { kind: 'result', text: typeof block.content === 'string' ? block.content : JSON.stringify(block.content) }
  }
  if (block.type === 'image') return { kind: 'context', text: '[a picture]' }
  const text = block.text ?? ''
  if (role === 'assistant') return { kind: 'said', text }
  return { kind: role === 'user' && !INJECTED.test(text) ? 'prompt' : 'context', text }
}

function toolCall(step: Call): [string, unknown] {
  if ('shell' in step)
    return ['Bash', { command: step.shell, ...(step.escalate && { dangerouslyDisableSandbox: true }) }]
  if ('write' in step) return ['Write', { file_path: step.write, content: step.content }]
  return ['hub' in step ? `mcp__bullpen__${step.hub}` : step.tool, step.input]
}

function content(step: Reply) {
  if ('say' in step) {
    return { block: { type: 'text', text: '' }, delta: { type: 'text_delta', text: step.say }, stop: 'end_turn' }
  }
  const [name, input] = toolCall(step)
  return {
    block: { type: 'tool_use', id: `toolu_${randomUUID()}`, name, input: {} },
    delta: { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    stop: 'tool_use',
  }
}

function frames(model: string, step: Reply, tokens: Counts): Frame[] {
  const { block, delta, stop } = content(step)
  const usage = {
    input_tokens: tokens.inputTokens,
    output_tokens: 1,
    cache_creation_input_tokens: tokens.cacheWriteTokens,
    cache_read_input_tokens: tokens.cacheReadTokens,
  }
  const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, content: [], usage }
  return [
    { type: 'message_start', message: { ...message, stop_reason: null, stop_sequence: null } },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    {
      type: 'message_delta',
      delta: { stop_reason: stop, stop_sequence: null },
      usage: { output_tokens: tokens.outputTokens },
    },
    { type: 'message_stop' },
  ]
}
