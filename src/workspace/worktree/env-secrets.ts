import { basename, join } from 'node:path'
import { parseEnv } from 'node:util'
import { learnSecret } from '../../protocol/core/secrets.ts'
import { entriesIn } from '../paths.ts'
import { SECRET_WORD } from '../sandbox/secrets.ts'
import { textOf } from '../text-file.ts'

const SHORTEST = 12
const ENV_FILE = /^\.env(\.|$)/
const EXAMPLE = /\.(example|sample|template|dist)$/
/** A word or a few, a number, a path, or an address. A password inside an address is known by its shape. */
const ORDINARY = /^([a-z]{1,14}([ _.-][a-z]{1,14})*|[\d.]+|[~.]*\/[\w./-]*|\w+:\/\/\S*|\$\{?\w+\}?)$/

/** From now on, this process masks the credentials in the `.env` files at the top of a checkout, and among `paths` in it. */
export function learnEnvSecrets(root: string, paths: string[] = []): void {
  const files = new Set([...entriesIn(root), ...paths.map((path) => join(root, path))])
  for (const file of [...files].filter((path) => ENV_FILE.test(basename(path)) && !EXAMPLE.test(path))) {
    for (const [name, value = ''] of Object.entries(parseEnv(textOf(file)) as Record<string, string | undefined>))
      if (SECRET_WORD.test(name) && value.length >= SHORTEST && !ORDINARY.test(value)) learnSecret(name, value)
  }
}
