import { BullpenError } from './errors.ts'

const SHAPES: Record<string, RegExp> = {
  'a private key': /-----BEGIN [A-Z ]{0,30}PRIVATE KEY/,
  'a Bullpen credential': /\bbp[a-z]{0,8}_(?=[\w-]{0,60}[A-Z\d])[\w-]{30}/,
  'an API key': /\b(sk|rk|pk)[-_](?=[\w-]{0,80}\d)[\w-]{20}|\bsk-(ant|proj)-[\w-]{16}|\bAIza[\w-]{30}|\bwhsec_\S{20}/,
  'an access token':
    /\b(gh[pousr]_|npm_|hf_)[A-Za-z\d]{20}|\b(github_pat_|glpat-|pypi-AgE)[\w-]{20}|\bxox[a-z]-[\w-]{10}/,
  'an AWS key': /\b(AKIA|ASIA)[A-Z\d]{16}\b/,
  'a signed token': /\beyJ[\w-]{8,2000}\.eyJ[\w-]{8}/,
  'an authorisation header': /\b(Bearer|Basic) (?=[\w+/.~-]{0,80}\d)[\w+/.~-]{20}/,
  'a password in a URL': /:\/\/[^\s:/@]{0,100}:(?![$<{*]|(password|pass|pwd|secret)@)[^\s/@]{3,200}@/i,
  'a webhook address': /hooks\.slack\.com\/services\/\w+\/\w+\/\w{16}|discord\.com\/api\/webhooks\/\d+\/[\w-]{20}/,
}

const ASSIGNMENT =
  /(?:password|passwd|passphrase|secret|token|(?:api|access|private|secret)[ _-]?key)["']? {0,3}(?:[:=]| is ) {0,3}["'`]?([^\s"'`,;]{6,200})/gi
/** Says where a secret is, or stands in for one. */
const REFERENCE = /^([$<{*%~/.]|process\.env|os\.environ|https?:)|^[A-Z][A-Z\d]*(_[A-Z\d]+)+\.?$|\(/

/** What kind of credential the text seems to hold, if any. */
export function credentialIn(text: string): string | undefined {
  const known = Object.keys(SHAPES).find((kind) => SHAPES[kind]?.test(text))
  if (known) return known
  const values = [...text.matchAll(ASSIGNMENT)].map(([, value = '']) => value)
  const isOpaque = (value: string) => (/\d/.test(value) && /[a-z]/i.test(value)) || /^[A-Za-z+/]{32,}$/.test(value)
  return values.some((value) => isOpaque(value) && !REFERENCE.test(value)) ? 'a password or key' : undefined
}

export function assertNoCredential(text: string): void {
  const kind = credentialIn(text)
  if (!kind) return
  const hint = 'Memory is kept in git and shown to models. Say where the secret is kept instead.'
  throw new BullpenError('invalid_input', `That was not saved: it seems to hold ${kind}.`, hint)
}
