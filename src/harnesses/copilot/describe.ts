import { resolve } from 'node:path'
import { asText, summarise } from '../describe.ts'
import { type FailureTable, failureBy } from '../failures.ts'
import type { SessionEvent, TurnOutcome } from '../harness.ts'
import { builtInAction } from './requests.ts'
import { type Event, type Tokens, ToolInput } from './wire.ts'

type DataOf<T> = Extract<Event, { type: T }>['data']

export const SIGN_IN = 'Run `copilot login`, or set COPILOT_GITHUB_TOKEN.'
/** To Copilot, a command that has run is a success. */
const COMMAND_FAILED = /completed with exit code [1-9]\d*>\s*$/

export function callEvent(
  { toolCallId, toolName, arguments: args }: DataOf<'tool.execution_start'>,
  cwd: string,
): SessionEvent {
  const { command, path } = ToolInput.parse(args)
  const action = builtInAction(toolName, args)
  return {
    type: 'tool-call',
    tool: toolName,
    summary: summarise(toolName, command ?? path ?? args),
    callId: toolCallId,
    input: asText(toolName === 'bash' ? command : args),
    edits: action?.kind === 'edit' ? action.paths.map((edited) => resolve(cwd, edited)) : undefined,
  }
}

export function resultEvent({ toolCallId, success, result, error }: DataOf<'tool.execution_complete'>): SessionEvent {
  const text = error?.message ?? result?.content ?? ''
  return { type: 'tool-result', text, failed: !success || COMMAND_FAILED.test(text), callId: toolCallId }
}

/** What Copilot calls cost is a count of premium requests, not money. */
export function usageEvent({ model, inputTokens, ...rest }: Tokens): SessionEvent {
  const uncached = Math.max(0, inputTokens - rest.cacheReadTokens - rest.cacheWriteTokens)
  return { type: 'usage', usage: { ...rest, inputTokens: uncached, costUsd: null }, model: model ?? null }
}

const FAILURES: FailureTable = {
  signIn: SIGN_IN,
  rows: [
    ['no-credit', /^<\[402,/],
    ['limit', /^<\[429,|"(rate_limit|quota)"\]>/],
    ['signed-out', /^<\[401,|"authentication"\]>/],
    ['context-full', /"context_limit"\]>|context.(length|window)/i],
    ['overloaded', /^<\[5[02][39],|overloaded/i],
  ],
}

export function failureOf({ message, errorType, statusCode }: DataOf<'session.error'>): TurnOutcome {
  return failureBy(FAILURES, message, [statusCode, errorType])
}

export function signInOf({ env }: { env: Record<string, string> }): string {
  return env.COPILOT_PROVIDER_BASE_URL ? 'the provider in COPILOT_PROVIDER_BASE_URL' : 'a GitHub Copilot sign-in'
}
