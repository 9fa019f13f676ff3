import { basename, join } from 'node:path'
import { parseEnv } from 'node:util'
import { learnSecret } from '../../protocol/core/secrets.ts'
import { entriesIn } from '../paths.ts'
import { SECRET_WORD } from '../sandbox/secrets.ts'
import { textOf } from '../text-file.ts'

const SHORTEST = 12
const ENV_FILE = /^\.env(\.|$)/
const EXAMPLE = /\.(example|sample|template|dist)$/
/** Not `DB_PASSWORD_FILE` and the like, which are about passwords. */
const PASSWORD = /(PASS(WORD|WD|PHRASE)|(^|_)PASS|._PWD)(_(\d+|PROD\w*|STAGING|DEV|TEST|OLD|NEW))?$/i
const OWN_NAME = /(DB|DATABASE|NAME|USER)$/i
const PLACE = /_(DIR|DIRECTORY|PATH|FILE)$/i
const WORDS_OR_NUMBER = /^([a-z]{1,14}([ _.-][a-z]{1,14})*|[\d.]+)$/
const PLACEHOLDER = /passw|secret|example|change|replace|your|dummy|development|test|local/
const PATH_OR_VARIABLE = /^([~.]*\/[\w./-]*|\$\{?\w+\}?)$/
/** A key in base64 can start with a slash, but has both cases and digits, and no dot. */
const BASE64 = /^(?=.*[a-z])(?=.*\d)(?=(.*[A-Z]){4})[A-Za-z\d/]{24,}$/
const ADDRESS = /^\w+:\/\/(?:([^\s:/@]+)@)?\S*$/

/** From now on, this process masks the credentials in the `.env` files at the top of a checkout, and among `paths` in it. */
export function learnEnvSecrets(root: string, paths: string[] = []): void {
  const files = new Set([...entriesIn(root), ...paths.map((path) => join(root, path))])
  for (const file of [...files].filter((path) => ENV_FILE.test(basename(path)) && !EXAMPLE.test(path))) {
    const variables = Object.entries(parseEnv(textOf(file)) as Record<string, string>)
    // A development database often has its own name, or the project's, for a password.
    const names = [basename(root), ...variables.flatMap(([name, value]) => (OWN_NAME.test(name) ? value : []))]
    for (const [name, value] of variables.filter(([one]) => SECRET_WORD.test(one))) {
      const secret = secretPartOf(name, value, names)
      if (secret.length >= SHORTEST) learnSecret(name, secret)
    }
  }
}

/** Masking an ordinary value would garble every text that has it, and hold up every diff. */
function secretPartOf(name: string, value: string, names: string[]): string {
  const address = ADDRESS.exec(value)
  // A password inside an address is known by its shape. A key may stand alone in the user's place.
  if (address) return address[1] ?? ''
  if (WORDS_OR_NUMBER.test(value))
    return PASSWORD.test(name) && !PLACEHOLDER.test(value) && !names.includes(value) ? value : ''
  return PATH_OR_VARIABLE.test(value) && (PLACE.test(name) || !BASE64.test(value)) ? '' : value
}
