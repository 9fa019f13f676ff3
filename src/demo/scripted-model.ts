import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { chatDialect } from './chat-dialect.ts'
import type { Dialect, Refusal } from './dialect.ts'
import { geminiDialect } from './gemini-dialect.ts'
import { messagesDialect } from './messages-dialect.ts'
import { responsesDialect } from './responses-dialect.ts'
import type { Reply, Script } from './script.ts'

/** By the end of the path. */
const DIALECTS: Record<string, Dialect> = {
  '/v1/messages': messagesDialect,
  '/v1/responses': responsesDialect,
  '/opencode/chat/completions': chatDialect('opencode'),
  '/copilot/chat/completions': chatDialect('copilot'),
  ':streamGenerateContent': geminiDialect,
}

const DEFAULT_TOKENS = { inputTokens: 100, outputTokens: 10, cacheReadTokens: 0, cacheWriteTokens: 0 }

export interface ScriptedModel {
  url: string
  close(): Promise<void>
}

/** A stand-in for the model APIs on loopback, so that the real harnesses run with no account. */
export async function startScriptedModel(script: Script): Promise<ScriptedModel> {
  const server = createServer((request, response) => {
    answer(script, request, response).catch((error: unknown) => fail(response, 400, `The script threw: ${error}`))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
}

async function answer(script: Script, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const atMs = performance.now()
  const path = request.url?.split('?')[0] ?? ''
  const dialect = Object.entries(DIALECTS).find(([end]) => path.endsWith(end))?.[1]
  if (!dialect) return fail(response, 404, `The scripted model has no ${request.url}`)

  const raw = await text(request)
  const body = JSON.parse(raw) as { model?: string }
  const { history, tools, reply } = dialect.read(body)
  const promptAt = history.findLastIndex((entry) => entry.kind === 'prompt')
  const step = await script({
    harness: dialect.harness,
    sessionId: String(request.headers[dialect.sessionHeader ?? ''] ?? ''),
    model: body.model ?? /models\/([^:]+)/.exec(path)?.[1],
    agent: /You are @([\w-]+)/.exec(raw)?.[1],
    prompt: history[promptAt]?.text ?? '',
    results: history.slice(promptAt).flatMap((entry) => (entry.kind === 'result' ? [entry.text] : [])),
    history,
    tools,
    raw,
    atMs,
  })
  if ('fail' in step && step.error) return refuse(response, step.fail, { body: { type: 'error', error: step.error } })
  if ('fail' in step) return fail(response, step.fail, 'The script says to fail')
  if ('quota' in step) {
    const { resetsInSeconds } = step.quota
    const resetsAt = resetsInSeconds && Math.round(Date.now() / 1000 + resetsInSeconds)
    const message = 'The script says that the quota is used up'
    const { body, headers } = dialect.overQuota({ message, resetsInSeconds, resetsAt })
    if (resetsInSeconds) response.setHeader('retry-after', resetsInSeconds)
    return refuse(response, 429, { body, headers })
  }

  const tokens = { ...DEFAULT_TOKENS, inputTokens: step.contextTokens ?? DEFAULT_TOKENS.inputTokens, ...step.usage }
  const allInput = tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens
  const outputTool = tools.find((tool) => tool === dialect.outputTool)
  const frames = reply('json' in step ? structured(step.json, outputTool) : step, { ...tokens, allInput }).map(
    (frame) => `${frame.type ? `event: ${frame.type}\n` : ''}data: ${JSON.stringify(frame)}\n\n`,
  )
  response
    .writeHead(200, { ...step.headers, 'content-type': 'text/event-stream' })
    .end(frames.join('') + (dialect.closing ?? ''))
}

function structured(value: unknown, tool: string | undefined): Reply {
  return tool ? { tool, input: value as Record<string, unknown> } : { say: JSON.stringify(value) }
}

function fail(response: ServerResponse, status: number, message: string): void {
  refuse(response, status, { body: { type: 'error', error: { type: 'api_error', message } } })
}

function refuse(response: ServerResponse, status: number, { body, headers }: Refusal): void {
  response.writeHead(status, { ...headers, 'content-type': 'application/json' }).end(JSON.stringify(body))
}
