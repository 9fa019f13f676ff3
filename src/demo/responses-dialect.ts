import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import type { Counts, Dialect, Frame } from './dialect.ts'
import type { Call, Entry, Reply } from './script.ts'

const Tools = z.array(z.looseObject({ type: z.string(), name: z.string().optional() })).default([])
const Item = z.looseObject({
  type: z.string().default('message'),
  role: z.string().optional(),
  content: z.array(z.looseObject({ text: z.string().optional() })).nullish(),
  output: z.unknown().optional(),
  tools: Tools,
})
const Request = z.looseObject({ input: z.array(Item), tools: Tools })

/** What Codex itself puts into user messages. */
const INJECTED = /^(<environment_context>|<turn_aborted>|# AGENTS\.md)/

/** OpenAI's Responses API, as Codex speaks it: with classic function tools, or in code mode. */
export const responsesDialect: Dialect = {
  harness: 'codex',
  sessionHeader: 'thread-id',
  read(body) {
    const { input, tools } = Request.parse(body)
    const codeMode = input.some((item) => item.type === 'additional_tools')
    return {
      history: input.flatMap(entries),
      tools: [...tools, ...input.flatMap((item) => item.tools)].map(({ type, name }) => name ?? type),
      reply: (step, tokens) => frames(step, codeMode, tokens),
    }
  },
  overQuota: ({ message, resetsAt }) => ({
    body: { error: { type: 'usage_limit_reached', message, resets_at: resetsAt } },
    headers: {
      'x-codex-primary-used-percent': 100,
      'x-codex-primary-window-minutes': 300,
      ...(resetsAt && { 'x-codex-primary-reset-at': resetsAt }),
    },
  }),
}

function entries(item: z.infer<typeof Item>): Entry[] {
  if (item.type.endsWith('_call')) return [{ kind: 'call', text: JSON.stringify(item) }]
  if (item.type.endsWith('_call_output')) {
    return [{ kind: 'result', text: typeof item.output === 'string' ? item.output : JSON.stringify(item.output) }]
  }
  return (item.content ?? []).map(({ text }) => {
    if (text === undefined) return { kind: 'context', text: '[a picture]' }
    if (item.role === 'assistant') return { kind: 'said', text }
    return { kind: item.role === 'user' && !INJECTED.test(text) ? 'prompt' : 'context', text }
  })
}

function toolCall(step: Call): { name: string; namespace?: string; input: unknown } {
  if ('hub' in step) return { name: step.hub, namespace: 'mcp__bullpen', input: step.input }
  if ('tool' in step) return { name: step.tool, input: step.input }
  if ('shell' in step) {
    const escalation = step.escalate && { sandbox_permissions: 'require_escalated', justification: 'scripted' }
    return { name: 'exec_command', input: { cmd: step.shell, ...escalation } }
  }
  const added = step.content.replace(/\n$/, '').replace(/^/gm, '+')
  const patch = `*** Begin Patch\n*** Add File: ${step.write}\n${added}\n*** End Patch`
  return { name: 'exec_command', input: { cmd: `apply_patch <<'PATCH'\n${patch}\nPATCH\n` } }
}

function outputItem(step: Reply, codeMode: boolean) {
  const id = randomUUID()
  if ('say' in step) {
    return { type: 'message', role: 'assistant', id, content: [{ type: 'output_text', text: step.say }] }
  }
  const { name, namespace, input } = toolCall(step)
  if (!codeMode) return { type: 'function_call', call_id: id, name, namespace, arguments: JSON.stringify(input) }
  const tool = namespace ? `${namespace}__${name}` : name
  const code = `text(await tools.${tool}(${JSON.stringify(input)}))`
  return { type: 'custom_tool_call', call_id: id, name: 'exec', input: code }
}

function frames(step: Reply, codeMode: boolean, tokens: Counts): Frame[] {
  const usage = {
    input_tokens: tokens.allInput,
    input_tokens_details: { cached_tokens: tokens.cacheReadTokens, cache_write_tokens: tokens.cacheWriteTokens },
    output_tokens: tokens.outputTokens,
    total_tokens: tokens.allInput + tokens.outputTokens,
  }
  return [
    { type: 'response.output_item.done', item: outputItem(step, codeMode) },
    { type: 'response.completed', response: { id: randomUUID(), usage } },
  ]
}
