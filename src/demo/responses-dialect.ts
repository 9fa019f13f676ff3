import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { contextTokensOf, type Dialect, type Entry, type Frame, type Step } from './script.ts'

const Item = z.looseObject({
  type: z.string().default('message'),
  role: z.string().optional(),
  content: z.array(z.looseObject({ text: z.string().optional() })).nullish(),
  output: z.unknown().optional(),
})
const Request = z.looseObject({ input: z.array(Item) })

/** What Codex itself puts into user messages. */
const INJECTED = /^(<environment_context>|<turn_aborted>|# AGENTS\.md)/

/** OpenAI's Responses API, as Codex speaks it: with classic function tools, or in code mode. */
export const responsesDialect: Dialect = {
  harness: 'codex',
  sessionHeader: 'thread-id',
  read(body) {
    const { input } = Request.parse(body)
    const codeMode = input.some((item) => item.type === 'additional_tools')
    return { history: input.flatMap(entries), reply: (step) => frames(step, codeMode) }
  },
}

function entries(item: z.infer<typeof Item>): Entry[] {
  if (item.type.endsWith('_call')) return [{ kind: 'call', text: JSON.stringify(item) }]
  if (item.type.endsWith('_call_output')) {
    return [{ kind: 'result', text: typeof item.output === 'string' ? item.output : JSON.stringify(item.output) }]
  }
  return (item.content ?? []).map(({ text = '' }) => {
    if (item.role === 'assistant') return { kind: 'said', text }
    return { kind: item.role === 'user' && !INJECTED.test(text) ? 'prompt' : 'context', text }
  })
}

interface ToolCall {
  name: string
  namespace?: string
  input: unknown
}

function toolCall(step: Exclude<Step, { fail: number } | { say: string }>): ToolCall {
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

function outputItem(step: Exclude<Step, { fail: number }>, codeMode: boolean) {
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

function frames(step: Exclude<Step, { fail: number }>, codeMode: boolean): Frame[] {
  const input = contextTokensOf(step)
  const usage = {
    input_tokens: input,
    input_tokens_details: { cached_tokens: 0 },
    output_tokens: 10,
    total_tokens: input + 10,
  }
  return [
    { type: 'response.output_item.done', item: outputItem(step, codeMode) },
    { type: 'response.completed', response: { id: randomUUID(), usage } },
  ]
}
