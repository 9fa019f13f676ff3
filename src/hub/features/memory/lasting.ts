import { credentialIn } from '../../../protocol/core/secrets.ts'
import { DOUBTS, LASTING, OF_THE_CRAFT, OF_THE_PRODUCT, OUTLASTS, pattern, SETS_A_TASK } from './lasting-forms.ts'

/** Most messages have none of these words, and cost no more than this test. */
const CUE =
  /always|ever|prefer|we use|from (?:now|here) on|forward|forth|future|rule|convention|policy|default|general|time you|[^\p{ASCII}]|empre|nunca|ahora|agora|toujours|jamais|immer|\bnie|\bab /iu
/** What follows such a line is somebody else's text, or text to work on. */
const INTRODUCES =
  /\b(?:says?|said|wrote|writes|reads?|told|logs?|output|error|message|e-?mail|comment|quote|text|translate|summari[sz]e|review|proofread|rewrite|add|append|insert|write|print|put|contains?|got|shows?|readme|docs?|file|issue|ticket|prompt|example|implement|build|create|fix|requirements?|spec|criteria|task|function|this|following)\b[^:\n]*:(?:\s|$)|^-+ ?(?:forwarded|original)/im
const ANNOUNCES = /\b(?:rules?|preferences?|conventions?|remember|from now on|going forward)\b/i
const ONE_OFF =
  /\b(?:for|in|on|during) (?:just )?this (?:one|task|pr|change|run|ticket|fix|session)\b|\bjust this once\b|\b(?:just )?kidding\b/i
const LOG_LINE =
  /^\s*(?:\[?\d{4}-\d\d-\d\d|\[?\d\d:\d\d|\[?(?:ERROR|WARN|INFO|DEBUG)|npm (?:ERR|WARN)|at \S+ \(|Traceback|\$ |@@ |diff --git|<\w+> )/m
const LEAD_IN =
  /^(?:(?:@\S+|[-*•]|\d+[.)]|(?:also|and|oh|ok|okay|so|btw|by the way|hey|hi|thanks|no|yes|note|nb|ps|fyi|reminder|important|rule|one (?:more )?thing|for the record|just|(?:please )?remember(?: that)?(?! to)|keep in mind(?: that)?)\b)[\s,:!-]+)+/i

const JOINT = '(?:[,;—–]| -| and) (?:(?:and|also|but) )*'
/** After a task, "and never ..." is mostly one of its requirements, unless it is about how the work is done. */
const HABIT = String.raw`(?:run|commit|push|force-push|squash|rebase|ask) .*|use \S+(?: (?:for|instead of|over) \S+)?$`
const CLAUSES = [
  String.raw`${JOINT}((?:please )?(?:from now on|going forward|in (?:the )?future)\b.*)`,
  `${JOINT}((?:please )?(?:always|never) (?:${HABIT}))`,
  '(?:rules?|preferences?|conventions?): ((?:please )?(?:always|never) .*)',
].map(pattern)
const REPORTS = /\b(?:said|says?|told|wrote|should|so that|function|method|endpoint|script|they|he|she|i)\b/i
const BACK_TO_THE_TASK = /(?:[;,]| and) (?:and |but )?(?:now|then (?:fix|finish))\b.*/i

const CHARACTERS = { least: 6, most: 240, message: 6000 }

/** The sentences of a person's message that state how they want things done from now on. `names` are its addressees. */
export function lastingPreferences(message: string, names: string[] = []): string[] {
  if (message.length > CHARACTERS.message || !CUE.test(message) || ONE_OFF.test(message)) return []
  const addressee = /^([^\s:,]+)[:,]\s+/.exec(message)
  const isAddressed = names.some((name) => name.toLowerCase() === addressee?.[1]?.toLowerCase())
  const sentences = sentencesOf(ownWords(isAddressed ? message.slice(addressee?.[0].length) : message))
  const parts = sentences.map(lastingPart)
  const inTask = sentences.some((sentence, at) => !parts[at] && SETS_A_TASK.test(sentence.replace(LEAD_IN, '')))
  return parts
    .filter((statement) => statement !== undefined)
    .filter((statement) => !isRequirement(statement, inTask))
    .filter((statement) => !credentialIn(statement))
    .map((statement) => statement.charAt(0).toUpperCase() + statement.slice(1))
}

/** The message without code blocks, quotations and whatever was pasted. */
function ownWords(message: string): string {
  const prose = message
    .replaceAll('’', "'")
    // Long runs of white space would make the patterns below slow.
    .replace(/\s{12,}/g, '\n    ')
    .replace(/(```|~~~)[\s\S]*?(\1|$)|"""[\s\S]*?("""|$)|<(\w+)>[\s\S]*?<\/\4>/g, '\n')
    .replace(/^(?: {4}|\t|\s*(?:>|\/\/|# |\+)).*$/gm, '')
    // A short quotation is a name, as in: always use "pnpm".
    .replace(/"[^"]{30,}"|“[^”]{30,}”|`[^`]{60,}`|(?<!\w)'[^']{30,}'(?!\w)/g, ' this ')
  const introduction = INTRODUCES.exec(prose)
  const lineOf = (at: number) => prose.slice(prose.lastIndexOf('\n', at) + 1, prose.indexOf(':', at))
  const pasted = introduction && !ANNOUNCES.test(lineOf(introduction.index)) ? introduction.index : prose.length
  return prose.slice(0, Math.min(pasted, LOG_LINE.exec(prose)?.index ?? prose.length))
}

function sentencesOf(text: string): string[] {
  const sentences = text.split(/(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs|etc|\d)\.)\s+|(?<=[。！？])|\n/u)
  // A quotation that a full stop has cut in two is still a quotation.
  return sentences.filter((sentence) => (sentence.match(/["“”]/g)?.length ?? 0) % 2 === 0).map((one) => one.trim())
}

/** The sentence, or the clause that ends it: "Fix the build, and from now on use pnpm". */
function lastingPart(sentence: string): string | undefined {
  if (/[?？]/.test(sentence)) return undefined
  const whole = sentence.replace(/[\s.!。！]+$/u, '').replace(LEAD_IN, '')
  const clauses = REPORTS.test(whole) ? [] : CLAUSES.map((clause) => clause.exec(whole)?.[1])
  return [whole, ...clauses].map((part) => part?.replace(BACK_TO_THE_TASK, '')).find(isLasting)
}

function isLasting(part: string | undefined): boolean {
  if (!part || part.length < CHARACTERS.least || part.length > CHARACTERS.most) return false
  const words = part.replace(/`[^`]*`|"[^"]*"/g, 'name').replaceAll('**', '')
  return LASTING.some((form) => form.test(words)) && !DOUBTS.some((doubt) => doubt.test(words))
}

/** Beside a task, a rule belongs to that task unless something shows otherwise. */
function isRequirement(statement: string, inTask: boolean): boolean {
  if (OUTLASTS.test(statement) || OF_THE_CRAFT.test(statement)) return false
  return inTask || OF_THE_PRODUCT.test(statement)
}
