// What a result's wording says about how the call went.

/** A program reports its failure first or last. In between it may be showing source code that speaks of errors. */
const HEAD_LINES = 3
const TAIL_LINES = 8
const LINE_CHARACTERS = 400

const ERRORS = [
  /^(?:[\w.]{0,80}(?:Error|Exception)(?::|$| \[)|Traceback \(most|panic:|thread '.{1,80}' panicked|Segmentation fault)/,
  /^(?:E {2,}\S|FAIL(?:ED|URE)?\b|--- FAIL|not ok\b|npm (?:ERR!|error)|make(?:\[\d+\])?: \*\*\*|[✗✕✖×] |<tool_use_error>)/,
  /^\W{0,3}(?:errors?|fatal|failed|failure)(?:\[\w+\])?(?:[:\]!]|$| to\b| \w{1,4}\d+:| \d{3}\b)|^(?:cannot|could not|unable to) \w/i,
  /(?:^|[\]:>)\dZ-] )(?:ERROR|FATAL|[Ee]rror(?: \w{1,4}\d+|\[\w+\])?:|\w{2,40}(?:Error|Exception): )/,
  /\b[1-9]\d{0,6} (?:(?:tests?|specs?|checks?) )?(?:failed|failing|failures?|errors?)\b|\b(?:build|tests?|command|compilation|request) failed\b/i,
  /\b(?:exit(?:ed with)?(?:[ _]code| status)?|return_?code)[" :=>]{1,3}[1-9]\d{0,2}\b/i,
  /^(?:usage: |invalid \S|missing required|no file (?:is )?open|killed$)|\b(?:execution|command|request|connection) timed out|\b(?:is not executed|not formatted correctly)\b/i,
  /^\{.{0,200}"(?:(?:status|state)": ?"(?:failed|error)"|(?:ok|success)": ?false)/i,
  /\b(?:command not found|permission denied|no such file|connection refused|syntax error|(?:was|is) not found|does not exist|no replacement was performed)\b|\bnot found\.?$/i,
  /\bE(?:NOENT|ACCES|PERM|CONNREFUSED|CONNRESET|TIMEDOUT|ADDRINUSE|NOTFOUND|NOSPC|RESOLVE)\b/,
  /\b(?:HTTP(?:\/[\d.]+)?|status(?: code)?:?) [45]\d\d\b|^[45]\d\d [A-Z][a-z]|^\{ ?"error": ?["{]/,
]
/** A numbered line of a file, a hit of a search, a line of a diff or a comment. */
const QUOTED =
  /^(?:\d{1,7}(?:[\t→|]|:(?!\d))|[\w./-]{1,200}:\d{1,7}:(?:[^\d ]| {2})|[+#] |\/\/|raise |throw |except |assert )/

/** The line that says that the call failed, if one does. */
export function errorLine(result: string): string | undefined {
  const lines = result.split('\n').filter((line) => line.trim() !== '')
  const telling = [...lines.slice(0, HEAD_LINES), ...lines.slice(HEAD_LINES).slice(-TAIL_LINES)]
    .map((line) => line.trim().slice(0, LINE_CHARACTERS))
    .filter((line) => !QUOTED.test(line) && ERRORS.some((error) => error.test(line)))
  return telling.findLast((line) => !EXIT_CODE.test(line)) ?? telling[0]
}

const EXIT_CODE = /\b(?:exit(?:ed with)?(?:[ _]code| status)?|return_?code)[" :=>]{1,3}\d/i
const FRAMING =
  /^\W{0,2}(?:chunk id|wall time|original token count|(?:output|observation)[:>]?$|execution result of|current (?:working )?directory|open file:|(?:python|jupyter) (?:interpreter|current)|the command completed|\(?no output|bash-\$$|[\w-]{1,40}@[\w-]{1,64}:\S{1,200} ?[#$]$)/i

/** Without the lines that a harness puts around every result. The exit code is kept. */
export function unframed(result: string): string {
  const isFrame = (line: string) => FRAMING.test(line) && !EXIT_CODE.test(line)
  return result
    .split('\n')
    .filter((line) => !isFrame(line.trim().slice(0, LINE_CHARACTERS)))
    .join('\n')
}

/** What the program itself said. */
function wordsOf(result: string): string {
  const isCode = (line: string) =>
    line.length < 60 && EXIT_CODE.test(line) && !/error:./i.test(line.replace(/^error: exit/i, ''))
  return result
    .split('\n')
    .filter((line) => !isCode(line.trim()))
    .join('\n')
    .trim()
}

/** Whether it says no more than that the call failed, as a search that finds nothing does. */
export function isBare(result: string): boolean {
  return result.length < 600 && /^(?:no (?:match(?:es)?|files|results) found\.?)?$/i.test(wordsOf(result))
}

export function isMissing(result: string): boolean {
  return (
    result.length < 300 &&
    /\b(?:no such file|does not exist|not found|no match(?:es)?|404)\b/i.test(result) &&
    !/\b(?:command|module|string|text)\b/i.test(wordsOf(result))
  )
}

export function isStillWaiting(result: string): boolean {
  return result.length < 300 && /\b(?:still|not (?:yet|ready)|no changes?|nothing to)\b/i.test(result)
}
