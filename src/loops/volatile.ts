// What differs between two runs of the same thing. Other numbers stay: a count, a size or a percentage that moves is progress.

type Mask = [pattern: RegExp, mark: string]

const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)'
const CLOCK = String.raw`\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?: ?[AP]M)?(?:Z| ?[+-]\d\d:?\d\d)?`
const IS = `["']? ?[:=#]? ?["']?`

const TIME = new RegExp(
  String.raw`\b(?:\d{4}[-/]\d\d[-/]\d\d[T _](?:${CLOCK}|\d\d:\d\dZ?|\d\d[-_]\d\d[-_]\d\d(?:_\d{3})?Z?)|20\d{6}[T_-]?\d{6}Z?` +
    String.raw`|${MONTH} +\d\d? +\d\d:\d\d(?::\d\d)?|${CLOCK}|1[5-9]\d{8}(?:\d{3})?(?:\.\d{1,9})?\b)|\[\d\d:\d\d\]`,
  'g',
)
const DURATION =
  /(?<![\w.])(?:\d{1,4}[hm] ?){0,2}\d{1,12}(?:\.\d{1,12})? ?(?:[nµum]?s|m?secs?|(?:milli)?seconds?|mins?|minutes?|it\/s|[kKMG]i?B\/s)\b|\b\d{1,4}[hm] ago/g
const TIMING = new RegExp(
  String.raw`\b((?:duration|elapsed|took|latency|uptime|time|timestamp|ts|age)(?:_?(?:ms|s|seconds))?${IS})\d[\d.:]{0,20}[hm]?`,
  'gi',
)

const UUID = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi
/** Hexadecimal, with a letter and a digit so that neither a word nor a count is taken for one. */
const HEX = /\b0x[\da-f]{6,16}\b|(?<![a-z\d])(?=[\da-f]{0,63}\d)(?=[\da-f]{0,63}[a-f])[\da-f]{6,64}(?![a-z\d])/gi
const PREFIXED_ID =
  /\b[a-z]{2,10}[_-](?=[a-z]{0,40}\d{1,40}[a-z]{1,40}\d)[a-z\d]{8,48}\b|\b(?:req|call|toolu|msg|trace|txn)[_-](?=[a-z]{0,40}\d)[a-z\d]{1,48}\b/gi
const NAMED_ID = new RegExp(
  String.raw`((?:\b|_)(?:id|ID|Id|pid|PID|uuid|seed|[Pp]rocess|[Tt]hread)\b${IS}|[a-z]I[dD]\b${IS}|\(node:)(?=[\w-]{0,40}\d)[\w-]{1,64}`,
  'g',
)
/** These name one call, and never what the call is about. */
const CALL_ID = new RegExp(
  String.raw`\b((?:(?:req(?:uest)?|trace|span|correlation|call|tool_use|chunk)[ _-]?id|nonce|idempotency[ _-]?key|cache_?bust\w{0,3})${IS})[\w-]{1,64}`,
  'gi',
)
const ATTEMPT = /\b(attempt|retry|try|poll)( ?[#=:]? ?)\d{1,6}\b/gi
const SCRATCH =
  /\b(tmp\.?)(?=[a-z_]{0,12}[\dA-Z])\w{6,12}\b|(\/tmp\/tmp(?=\w{8}\b)|\/pytest-(?=\d))\w{1,8}|(\/tmp\/[\w.-]{1,40}-)[A-Za-z\d]{6}(?=\/)/g
const SERIAL =
  /(\b(?:job|request|run|session|task|build|transaction) #?|\w\[(?=\d{4,7}\]:)|^\[\d\d?\] )\d{4,20}\b(?! of \d|\/\d)/gim
const SPARE_PORT = /\b(localhost|127\.0\.0\.1|\[::1\]):[3-6]\d{4}\b/g

const IN_FILE = /(\.[A-Za-z]\w{0,7})(?::\d{1,7}(?::\d{1,5})?\b|\(\d{1,7}(?:, ?\d{1,5})?\)|#L\d{1,7})/g
const AT_LINE = /(?<!\b(?:to|through|reached|processed|processing|read|reading) )\bline \d{1,7}\b(?! of \d|\/\d)/gi
const LINE = /(?<![a-z\d])(lines?|ln|col|column|char|position|offset)(["']?[ :=]{1,2})\d{1,7}(?:[-:,]\d{1,7})?\b/gi
const GUTTER = /^[ \t>]{0,12}\d{1,7}(?::\d{1,5} | ?[|:→\t])/gm
const RANGE = /\b\d{1,7}(?::|, ?)\d{1,7}(?=p?\b)/g
/** How a file viewer says where its window is. */
const WINDOW = /\(\d{1,7} (?:more )?lines (?:total|above|below)\)/g
const CELL = /\b(In ?\[|ipython-input-)\d{1,6}/g

const IDS: Mask[] = [
  [UUID, '<id>'],
  [PREFIXED_ID, '<id>'],
  [HEX, '<id>'],
  [NAMED_ID, '$1<id>'],
]
const EVERYWHERE: Mask[] = [
  [CALL_ID, '$1<id>'],
  [ATTEMPT, '$1$2<n>'],
  [SCRATCH, '$1$2$3<id>'],
]
const IN_RESULTS: Mask[] = [
  [TIME, '<time>'],
  [DURATION, '<time>'],
  [TIMING, '$1<time>'],
  ...EVERYWHERE,
  ...IDS,
  [SERIAL, '$1<id>'],
  [CELL, '$1<n>'],
  [SPARE_PORT, '$1:<port>'],
  [IN_FILE, '$1:<line>'],
  [AT_LINE, 'line <line>'],
]
const IN_ERRORS: Mask[] = [
  [LINE, '$1$2<line>'],
  [GUTTER, '<line> '],
  [WINDOW, ''],
]

/** A time that picks what to work on, as in `--since 09:00:00`. */
const SELECTS = /(?:since|until|from|to|start|end|date|before|after|ss)\w{0,5}\W{1,4}$/i
/** What a model says about a call, which has no effect on it. */
const REMARK = /"(?:description|justification|explanation|thought)": ?"(?:[^"\\]|\\.){0,1000}",?/g

function mask(text: string, masks: Mask[]): string {
  return masks.reduce((masked, [pattern, mark]) => masked.replace(pattern, mark), text)
}

export function steadyResult(result: string, failed: boolean): string {
  const masked = mask(mask(result, IN_RESULTS), failed ? IN_ERRORS : [])
  // Rules and columns stretch to fit the numbers beside them.
  return masked
    .replace(/([=_-])\1{3,}/g, '$1')
    .replace(/\s+/g, ' ')
    .trim()
}

/** A refusal without what it shows of the action and of the file, which differs with every try. */
export function withoutEcho(result: string, action: string): string {
  const tried = action.replaceAll('\\n', '\n').replaceAll('\\"', '"')
  const lines = result
    .replace(/`[^`]{0,8000}`|(?<=command )".{0,8000}"(?= is not executed)|^[ ~]{0,400}\^[ ~^]{0,400}$/gim, '')
    .replace(/^String: [\s\S]*/m, '')
    .split('\n', 200)
  return lines.filter((line) => !/^\s{0,12}\d{1,7}[:|→\t]/.test(line) && !tried.includes(line.trim())).join('\n')
}

/** White space stays: an edit that changes only the indentation is another edit. */
export function steadyAction(action: string): string {
  const timeless = action.replace(TIME, (time, at: number) =>
    SELECTS.test(action.slice(Math.max(0, at - 16), at)) ? time : '<time>',
  )
  return mask(/"(?:command|cmd)":/.test(action) ? timeless.replace(REMARK, '') : timeless, EVERYWHERE).trim()
}

const PLACES: Mask[] = [
  [IN_FILE, '$1:<line>'],
  [LINE, '$1$2<line>'],
  [RANGE, '<line>'],
]

/** What an action is aimed at. */
export interface Aim {
  /** The action without its ids and lines. */
  rest: string
  ids: string[]
  line: number | undefined
}

export function aimOf(action: string): Aim {
  const anonymous = mask(action, IDS)
  const [place] = PLACES.flatMap(([pattern]) => anonymous.match(pattern)?.[0] ?? [])
  const line = place?.match(/(?<![a-z\d])\d+|(?<=L)\d+/)?.[0]
  return {
    rest: mask(anonymous, PLACES),
    ids: IDS.flatMap(([pattern]) => action.match(pattern) ?? []).map((id) => id.replace(/^.*[^\w-]/, '')),
    line: line === undefined ? undefined : Number(line),
  }
}
