// Each pattern takes linear time: whatever can fail is bounded, or can start only once in a run of characters.

/** Tells a key from an identifier with the same prefix, such as `sk_orders_2024_by_customer`. */
const OPAQUE = String.raw`(?=[\w-]{0,80}\d)(?=[\w-]{0,80}(?:[A-Z]|[a-z\d]{20}))`
/** The start of a word, which may follow a colour code or an escape. */
const START = String.raw`(?<=^|[^A-Za-z\d]|\\[nrt]|\[[\d;]{0,12}m|%[\dA-F]{2})`
/** Stands where a password would, in a template or on a developer's own machine. */
const STAND_IN = String.raw`[$<{*[]|%s|(?:password|passwd|pass|pwd|secret|token|postgres|root|test|guest|example|changeme|x{3,40})(?![^\s@&"'\\])`
/** A line break as text, JSON, a diff or a quotation has it. */
const BREAK = String.raw`(?:[\s"',>]|\\{1,2}[nr]){1,40}(?:-(?!-))?`
const KEY_HEADER = String.raw`${BREAK}(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.:/@-]{1,100}`
/** Without a capital it is a word or a path, which may be a command. */
const KEY_LINE = String.raw`(?=[a-z\d+/]{0,80}[A-Z=])[A-Za-z\d+/=]`

/** With fewer characters if the text was cut short there. */
const rest = (characters: string, least: number) => `(?:${characters}{${least},}|${characters}{4,${least}}(?=…))`

function shape(kind: string, ...sources: string[]) {
  return sources.map((source) => ({ kind, pattern: new RegExp(source, 'dg') }))
}

/** A pattern's group is the secret. With no group, the whole match is. */
export const SHAPES = [
  shape(
    'a private key',
    String.raw`-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:${KEY_HEADER}){0,4}(?:${BREAK})?` +
      `(${KEY_LINE}{16,}(?:${BREAK}${KEY_LINE}{16,}){0,400}(?:${BREAK}${KEY_LINE}{1,15}(?=${BREAK}(?:-----END|=))){0,2})`,
    String.raw`AGE-SECRET-KEY-1[A-Z\d]{50,}`,
  ),
  shape('a Bullpen credential', String.raw`${START}bp[a-z]{0,8}_(?=[\w-]{0,60}[A-Z\d])[\w-]{30,}`),
  shape(
    'an API key',
    `${START}(?:sk-(?:ant|proj)-|[sr]k_(?:live|test)_)${rest('[\\w-]', 16)}`,
    String.raw`${START}(?:[sr]k[-_]|gsk_|xai-)${OPAQUE}[\w-]{20,}`,
    String.raw`AIza${rest('[\\w-]', 30)}|whsec_[\w+/=]{20,}|lin_api_\w{30,}|\bSG\.[\w-]{20,24}\.[\w-]{30,}`,
  ),
  shape(
    'an access token',
    `gh[pousr]_${rest('[A-Za-z\\d]', 20)}|(?:github_pat_|glpat-|pypi-AgE)${rest('[\\w-]', 20)}`,
    String.raw`${START}(?:(?:npm_|hf_|dop_v1_|shpat_)[A-Za-z\d]{20,}|(?:xox[a-z]|xapp)-[\w-]{10,}|ya29\.[\w-]{30,})`,
    String.raw`(?<!\d)\d{8,10}:AA[\w-]{33}`,
  ),
  shape(
    'an AWS key',
    String.raw`${START}(?:AKIA|ASIA)[A-Z\d]{16}\b`,
    String.raw`(?:secret_access_key|SECRET_ACCESS_KEY|[sS]ecretAccessKey)[\s"':=\\]{1,8}([A-Za-z\d+/]{40,})`,
  ),
  shape('a signed token', String.raw`(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]+)?`),
  shape(
    'an authorisation header',
    String.raw`\b[Bb]earer ((?=[\w+/.~-]{0,80}\d)\w[\w+/.~-]{19,}=*)`,
    String.raw`[Aa]uthorization["']?: ?["']?(?:Basic|[Bb]earer|[Tt]oken) ((?=[a-z+/]{0,80}[A-Z\d])(?![A-Z_]{1,80}\b)\w[\w+/.~-]{11,}=*)`,
  ),
  shape(
    'a password in a URL',
    String.raw`://[^\s:/"\\]{0,100}:(?!${STAND_IN}|\d{1,5}[?#,])([^\s/"\\]{3,200})@(?=[\w[$])`,
    String.raw`://[^\s:/"\\]{0,100}:(?!${STAND_IN}|\d{1,5}…)([^\s/"\\@]{3,200})(?=…)`,
    String.raw`[?&](?:password|passwd|pwd|(?:client_)?secret|(?:access_|private_)?token|api_?key)=(?!${STAND_IN})([\w%+.~!*=-]{6,})`,
  ),
  shape(
    'a webhook address',
    String.raw`hooks\.slack\.com/services/\w{1,20}/\w{1,20}/(\w{16,})`,
    String.raw`discord(?:app)?\.com/api/webhooks/\d{1,24}/([\w-]{20,})`,
  ),
].flat()
