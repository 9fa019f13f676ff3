import type { LoopOptions } from '../protocol/features/supervision/loop-options.ts'
import type { Print } from './fingerprint.ts'

const ASKS_FOR_STATUS =
  /(?<!git )status|poll|checks?\b|check_|health|watch|wait|\btail\b|\bcurl\b|\bping\b|\b(?:gh|kubectl|docker|squeue|ps)\b|output|inbox/i
const SAYS_WAIT =
  /\b(?:pending|(?<!of )running|queued|in.progress|waiting|building|deploying|starting|provisioning|not (?:yet|ready)|no new)\b/i
const DOES_WORK =
  /\b(?:pytest|jest|vitest|tsc|make|mvn|gradlew?|tox|(?:npm|pnpm|yarn|cargo|go|dotnet|bun)(?: run)? (?:test|build|install|check|lint))\b/
/** Whoever keeps breaking a command off is not waiting for it. */
const BREAKS_OFF = /(?<![\w-])(?:C-[cdz]|ctrl[+-][cdz]|\^C|pkill|kill(?! -0))(?![\w-])/i

/** A slow model also leaves gaps, so steps that do not look like a check have to be this much further apart. */
const UNEXPLAINED = 3

const SLEEP = /\b(?:sleep|wait)\b\W{0,3}(?:-?(?:seconds|for|s)\W{1,3})?(\d+(?:\.\d+)?) ?(ms|m|h)?/gi
const BLOCKS_MS = /\b(?:yield_time_ms|timeout_ms|wait_ms|duration_ms)\W{1,3}(\d+)|"block": ?true/i
const WAITED = /\b(?:no new output (?:after|for|in)|still running after|waited(?: for)?) (\d+(?:\.\d+)?) ?s/i
const SECONDS_IN: Record<string, number> = { ms: 0.001, m: 60, h: 3600 }

/** Whether these steps, which go round `laps` times, are deliberate waiting. The clock is believed over what they say. */
export function isPolling(prints: Print[], laps: number, { pollSeconds }: LoopOptions): boolean {
  if (prints.some(({ edits, action }) => edits || BREAKS_OFF.test(action.slice(0, 200)))) return false
  const declares = prints.filter((print) => declaredSeconds(print) >= pollSeconds).length >= laps - 1
  const times = prints.flatMap(({ step }) => step.atMs ?? [])
  if (times.length < prints.length) return declares

  // The longest gaps are the waits between the laps. Most must be long: one alone is a laptop that slept.
  const gaps = times.slice(1).map((at, index) => (at - (times[index] ?? at)) / 1000)
  const wait = gaps.sort((a, b) => b - a)[Math.floor((laps - 1) / 2)] ?? 0
  if (declares) return wait >= pollSeconds / 2
  // A test suite that takes minutes to fail in the same way is slow, but is not waiting for anything.
  if (prints.some(({ failed, action }) => failed && DOES_WORK.test(action))) return false
  const isCheck = prints.some(
    ({ action, said }) => ASKS_FOR_STATUS.test(action.slice(0, 200)) || SAYS_WAIT.test(said.slice(0, 400)),
  )
  if (!isCheck && prints.some(({ failed, missing }) => failed && !missing)) return false
  return wait >= pollSeconds * (isCheck ? 1 : UNEXPLAINED)
}

function declaredSeconds({ action, said }: Print): number {
  const slept = [...action.matchAll(SLEEP)].map(
    ([, amount, unit = '']) => Number(amount) * (SECONDS_IN[unit.toLowerCase()] ?? 1),
  )
  // Beside a command, such a time is only how long it may take.
  const blocks = /\b(?:command|cmd)["']?[:=]/.test(action) ? null : BLOCKS_MS.exec(action)
  const blocked = blocks ? Number(blocks[1] ?? Number.POSITIVE_INFINITY) / 1000 : 0
  const waited = WAITED.exec(`${said.slice(0, 400)} ${said.slice(-600)}`)?.[1] ?? 0
  return Math.max(blocked, Number(waited), ...slept)
}
