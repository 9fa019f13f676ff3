import { clip } from '../lib/text.ts'
import { errorLine, isBare, isMissing, isStillWaiting, unframed } from './outcomes.ts'
import { type Aim, aimOf, steadyAction, steadyResult, withoutEcho } from './volatile.ts'

/** One tool call and what came of it. */
export interface LoopStep {
  action: string
  result: string
  /** When it was taken. Without times, only a wait that the step itself declares makes a repeat deliberate. */
  atMs?: number | undefined
  /** Whether the call failed, if that is known. Otherwise the result's wording decides. */
  failed?: boolean | undefined
  /** How to name the step in a finding; by default its action. */
  title?: string | undefined
}

/** A step with what changes by itself taken out. */
export interface Print {
  step: LoopStep
  /** The result, without the harness's frame. */
  said: string
  /** The same for two steps that did the same and got the same. */
  key: string
  /** The same for two steps that differ only in their aim. */
  shape: string
  aim: Aim
  action: string
  failed: boolean
  /** The same for two steps that failed alike. Undefined if the result says too little to tell. */
  error: string | undefined
  /** The line that names the error. */
  gist: string
  /** Whether the error only says that something is not there. */
  missing: boolean
  edits: boolean
}

/** Of a longer text, only this much of the start and of the end is compared. */
const END_CHARACTERS = 16_000

const EDIT =
  /^\W{0,3}(?:\w+\W{1,4})?(?:(?:multi|notebook)?edit|write|insert|create|replace|apply_?patch|patch|sed -i)(?:_file)?\b|\bstr_replace\b|\b(?:old|new)_str/i
/** These hold the whole change, so their result is only a view of the file, which shifts as copies pile up. */
const WHOLE_EDIT = /^(?:edit|insert) \d+(?::\d+)? *\n|\bnew_str/

/** Errors that come before anything has run, and quote what was sent. */
const REFUSAL = /\b(?:Syntax|Indentation)Error\b|\bis not executed\b/i

/** A caller that passes a growing list pays for each step once. */
const prints = new WeakMap<LoopStep, { print: Print; of: LoopStep }>()

export function fingerprint(step: LoopStep): Print {
  const known = prints.get(step)
  if (known?.of.action === step.action && known.of.result === step.result && known.of.failed === step.failed)
    return known.print
  const print = read(step)
  prints.set(step, { print, of: { ...step } })
  return print
}

function read(step: LoopStep): Print {
  // The last step of a recorded trace often has no result.
  const action = steadyAction(ends(step.action ?? ''))
  const said = unframed(ends(step.result ?? '').replace(COLOURS, ''))
  const line = errorLine(said)
  const failed = step.failed === true || line !== undefined
  const result = steadyResult(said, failed)
  const missing = failed && isMissing(said)
  const aim = aimOf(action)
  // Going from one id or line to the next is work as long as it succeeds, and is no excuse when it keeps failing.
  const subject = !missing && (failed || isStillWaiting(said)) ? aim.rest : action
  const outcome = !failed && WHOLE_EDIT.test(action) ? '' : result
  const edits = EDIT.test(action.slice(0, 400))
  const isError = failed && !isBare(said)
  const echoes = edits || REFUSAL.test(line ?? '')
  return {
    step,
    said,
    key: `${subject}\0${outcome}`,
    shape: `${aim.rest}\0${outcome}`,
    aim,
    action: subject,
    failed: isError,
    error: isError ? (echoes && steadyResult(withoutEcho(said, action), true)) || result : undefined,
    gist: line ?? clip(said, 400),
    missing,
    edits,
  }
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's escape sequences
const COLOURS = /\u001b\[[\d;?]{0,20}[A-Za-z]/g

export function ends(text: string): string {
  if (text.length <= END_CHARACTERS * 2) return text
  // Cut at line ends, so that a timestamp of another length does not move the cut.
  const head = text.slice(0, END_CHARACTERS)
  const tail = text.slice(-END_CHARACTERS)
  return `${head.slice(0, head.lastIndexOf('\n') + 1) || head}…${tail.slice(tail.indexOf('\n') + 1) || tail}`
}
