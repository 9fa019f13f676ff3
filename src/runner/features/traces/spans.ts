import { randomBytes } from 'node:crypto'
import { ROOT_CONTEXT, type Span, SpanStatusCode, trace } from '@opentelemetry/api'
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto'
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources'
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base'
import type { SessionEvent } from '../../../harnesses/harness.ts'
import { sha256 } from '../../../lib/sha256.ts'
import { within } from '../../../lib/signals.ts'
import { clip } from '../../../lib/text.ts'
import { maskSecrets } from '../../../protocol/core/secrets.ts'
import { VERSION } from '../../../protocol/core/version.ts'
import type { AgentContext, SessionHooks } from '../../core/feature.ts'

const FLUSH_MS = 3000
const withText = process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT === 'true'

/** What the next trace is about. Its id follows from that, so agents on any runner add to one trace without a word between them. */
let chain = ''

const provider = new BasicTracerProvider({
  resource: resourceFromAttributes({ 'service.name': 'bullpen' }).merge(detectResources({ detectors: [envDetector] })),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
  idGenerator: {
    generateTraceId: () => sha256(chain).slice(0, 32),
    generateSpanId: () => randomBytes(8).toString('hex'),
  },
})
const tracer = provider.getTracer('bullpen', VERSION)
const under = (parent: Span) => trace.setSpan(ROOT_CONTEXT, parent)
const text = (name: string, value: string) => (withText ? { [name]: clip(maskSecrets(value), 4000) } : {})

/** A message's span runs from its sending to the end of the turn that took it in. The turn and its tool calls are under it. */
export function spansOf({ spec }: AgentContext): SessionHooks {
  const calls = new Map<string | undefined, Span>()
  const tokens = { input: 0, output: 0 }
  let messages: Span[] = []
  let turn: Span | undefined

  function end(failed: boolean): void {
    turn?.setAttributes({ 'gen_ai.usage.input_tokens': tokens.input, 'gen_ai.usage.output_tokens': tokens.output })
    if (failed) turn?.setStatus({ code: SpanStatusCode.ERROR })
    for (const span of [...calls.values(), turn, ...messages]) span?.end()
    calls.clear()
    messages = []
    turn = undefined
  }

  function glimpse(event: SessionEvent): void {
    if (!turn) return
    if (event.type === 'tool-call') {
      const attributes = {
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.tool.name': event.tool,
        ...text('gen_ai.tool.call.arguments', event.input ?? event.summary),
      }
      calls.set(event.callId, tracer.startSpan(`execute_tool ${event.tool}`, { attributes }, under(turn)))
    } else if (event.type === 'tool-result') {
      if (event.failed) calls.get(event.callId)?.setStatus({ code: SpanStatusCode.ERROR })
      calls.get(event.callId)?.end()
      calls.delete(event.callId)
    } else if (event.type === 'usage') {
      tokens.input += event.usage.inputTokens + event.usage.cacheReadTokens + event.usage.cacheWriteTokens
      tokens.output += event.usage.outputTokens
      if (event.model) turn.setAttribute('gen_ai.response.model', event.model)
    } else if (event.type === 'exited') end(true)
    else if (event.type === 'turn-ended' && !event.more) end(event.outcome.kind === 'failed')
  }

  return {
    onPrompt(_promptId, { wake, joins }) {
      if (!joins) end(false)
      chain = wake.turn.chain
      for (const { message, cause, attempt } of wake.deliveries) {
        const attributes = {
          'messaging.message.id': message.id,
          'messaging.destination.name': message.channel ?? 'DM',
          'bullpen.author': message.author,
          'bullpen.cause': cause,
          'bullpen.attempt': attempt,
          ...text('bullpen.text', message.text),
        }
        messages.push(tracer.startSpan('message', { attributes, startTime: new Date(message.createdAt) }, ROOT_CONTEXT))
      }
      if (turn || !messages[0]) return undefined
      const { member, id, rights } = wake.turn
      const attributes = {
        'gen_ai.operation.name': 'invoke_agent',
        'gen_ai.agent.name': member,
        'bullpen.harness': spec.harness,
        'bullpen.turn': id,
        'bullpen.rights': rights,
      }
      Object.assign(tokens, { input: 0, output: 0 })
      turn = tracer.startSpan(`invoke_agent ${member}`, { attributes }, under(messages[0]))
      return undefined
    },
    glimpse,
    async close() {
      end(false)
      await within(FLUSH_MS, provider.forceFlush())
    },
  }
}
