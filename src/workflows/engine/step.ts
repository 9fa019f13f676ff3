import { z } from 'zod'
import { objectIn } from '../../lib/json-answer.ts'
import { pause } from '../../lib/signals.ts'
import { count, oneLine } from '../../lib/text.ts'
import { STOPPED_AT_BUDGET } from '../../protocol/features/spend/wording.ts'
import type { StepOutcome } from '../../protocol/features/workflows/workflow.ts'
import { isOver } from '../../protocol/features/workflows/workflow.ts'
import type { Input } from '../../protocol/operations.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Prompts } from '../../runner/machine/prompts.ts'
import type { Link } from './link.ts'

export interface StepLimits {
  /** How long one turn may run. Waits for an approval, a quota or a free slot do not count. */
  turnMinutes: number
  retries: number
  retrySeconds: number
  retryMaxSeconds: number
  /** How often an answer of the wrong shape is asked for again. */
  reasks: number
}

export interface Step<T> extends Input<'workflows.ask'> {
  /** What the agent has to be. Leave it out for one that is running anyway. */
  spawn?: Omit<Input<'workflows.spawn'>, 'name'>
  /** The shape of the answer, which the brief is extended to ask for. */
  answer: z.ZodType<T>
  limits: StepLimits
  /** Says how the workflow's budget is used up, if it is. The hub stops a turn that runs into it. */
  overspent?(): Promise<string | null | undefined>
}

/** A turn was stopped because its workflow's budget is used up. The message says which limit. */
export class Overspent extends Error {}

export type StepResult<T> = { ok: true; value: T } | { ok: false; error: string }

const TRANSIENT =
  /\b(408|429|5\d\d)\b|overloaded|high demand|rate.?limit|temporar|timed? ?out|try again|unavailable|connection|disconnect|network|socket|stream|fetch failed|\bE(CONN\w+|PIPE|TIMEDOUT|AI_AGAIN|NOTFOUND)\b|exited|\bSIG(KILL|TERM|INT|HUP|SEGV|ABRT|BUS|PIPE)\b/i
/** The words with which `harnesses/failures.ts` begins these kinds. */
const CURABLE = /The provider is overloaded|Its context is full/
const PERMANENT = /\b40[0-4]\b|It crashed \d+ times?/

/** Whether the same turn may well succeed a little later. Harnesses give only words to judge by. */
function isTransient(error: string): boolean {
  return CURABLE.test(error) || (TRANSIENT.test(error) && !PERMANENT.test(error))
}

export function stepLimitsOf(settings: Settings): StepLimits {
  const { runTurnMinutes, runRetries, runRetrySeconds, runRetryMaxSeconds, runReasks } = settings
  return {
    turnMinutes: runTurnMinutes,
    retries: runRetries,
    retrySeconds: runRetrySeconds,
    retryMaxSeconds: runRetryMaxSeconds,
    reasks: runReasks,
  }
}

export function retryWaitSeconds(retry: number, { retrySeconds, retryMaxSeconds }: StepLimits): number {
  return Math.min(retrySeconds * 2 ** (retry - 1), retryMaxSeconds)
}

/** The schema as harnesses with structured output want it: every property required, and no others. */
export function outputSchemaOf(answer: z.ZodType): Record<string, unknown> {
  const override = ({ jsonSchema }: { jsonSchema: { default?: unknown } }) => delete jsonSchema.default
  const { $schema: _, ...schema } = z.toJSONSchema(answer, { override })
  return schema
}

/**
 * Gives an agent one step and waits for its answer, with retries. Each attempt has a key that follows from the step's,
 * so a call after a crash goes over what the hub has recorded and asks nothing twice.
 * An abort leaves the agent working: `workflows.dismiss` is what stops it.
 */
export async function askStep<T>(
  link: Link,
  prompts: Prompts,
  step: Step<T>,
  signal: AbortSignal,
): Promise<StepResult<T>> {
  const { spawn, answer, limits, overspent, ...first } = step
  const shape = prompts('workflow/shape', { schema: JSON.stringify(outputSchemaOf(answer)) })
  let ask = { ...first, brief: `${first.brief}\n\n${shape}` }
  let waitSeconds = 0
  for (let attempt = 1, retries = 0, reasks = 0; ; attempt++) {
    const outcome = await attemptAt(link, { ...ask, key: `${first.key}/${attempt}` }, step, waitSeconds, signal)
    waitSeconds = 0
    const isCut =
      outcome.state === 'withdrawn' || (outcome.state === 'failed' && outcome.error.includes(STOPPED_AT_BUDGET))
    const spent = isCut && (await overspent?.())
    if (spent) throw new Overspent(spent)
    if (isCut) {
      ask = { ...ask, text: `${first.text} Once more, since that was cut short.` }
    } else if (outcome.state === 'failed') {
      if (!isTransient(outcome.error) || retries >= limits.retries) {
        return {
          ok: false,
          error: `${outcome.error}${retries > 0 ? ` (after ${count(retries, 'retry', 'retries')})` : ''}`,
        }
      }
      waitSeconds = retryWaitSeconds(++retries, limits)
      ask = {
        ...ask,
        text: `${first.text} Retry ${retries} of ${limits.retries}, after: ${oneLine(outcome.error, 300)}`,
      }
    } else {
      const read = readAnswer(answer, outcome.text)
      if (read.ok) return read
      if (reasks++ >= limits.reasks) {
        return { ok: false, error: `No valid answer came in ${count(reasks, 'try', 'tries')}. ${read.error}` }
      }
      const brief = [prompts('workflow/again'), first.brief, shape].join('\n\n')
      ask = { ...ask, text: `${first.agent}, that answer could not be used. ${read.error}`, brief }
    }
  }
}

function readAnswer<T>(shape: z.ZodType<T>, text: string): StepResult<T> {
  const object = objectIn(text)
  if (!object) return { ok: false, error: text === '' ? 'There was no answer.' : 'It held no JSON object.' }
  const { data, error } = shape.safeParse(object)
  if (!error) return { ok: true, value: data }
  const faults = error.issues.map(({ path, message }) => `${path.join('.') || 'the object'}: ${message}`)
  return { ok: false, error: `${oneLine(faults.join('; '), 600)}.` }
}

async function attemptAt(
  link: Link,
  ask: Input<'workflows.ask'>,
  { spawn, limits }: Step<unknown>,
  waitSeconds: number,
  signal: AbortSignal,
): Promise<StepOutcome> {
  const { step: earlier } = await link.hub('workflows.step', { key: ask.key })
  if (earlier && isOver(earlier)) return earlier
  if (!earlier && waitSeconds > 0) await pause(waitSeconds * 1000, signal)
  signal.throwIfAborted()
  if (spawn) await link.hub('workflows.spawn', { ...spawn, name: ask.agent })
  signal.throwIfAborted()

  const { agentId } = await link.hub('workflows.ask', ask)
  const watch = link.watch((event) => 'memberId' in event && event.memberId === agentId)
  try {
    for (let leftMs = limits.turnMinutes * 60_000; leftMs > 0; ) {
      const { step } = await link.hub('workflows.step', { key: ask.key })
      if (step && isOver(step)) return step
      const isRunning = step?.state === 'running'
      const sinceMs = performance.now()
      await watch.next(signal, isRunning ? leftMs : undefined)
      signal.throwIfAborted()
      if (isRunning) leftMs -= performance.now() - sinceMs
    }
  } finally {
    watch.close()
  }
  const error = `The turn timed out after ${count(limits.turnMinutes, 'minute')}.`
  await link.hub('workflows.dismiss', { names: [ask.agent], error })
  return { state: 'failed', error }
}
