import { hostname } from 'node:os'
import type { Launch } from '../../../harnesses/harness.ts'
import { sha256 } from '../../../lib/sha256.ts'
import type { HarnessName } from '../../../protocol/core/fields.ts'

/** The variables that decide whom a harness signs in as, and where. */
const SIGN_IN =
  /^HOME$|^(ANTHROPIC|CLAUDE|OPENAI|CODEX|COPILOT|GEMINI|GOOGLE|OPENCODE|AWS|AZURE)_\w*(KEY|TOKEN|HOME|DIR|URL|PROFILE|PROJECT|BEDROCK|VERTEX)/

/** The same for this machine's sessions that draw on one quota, as far as can be told without asking the provider. It reveals no key. */
export function accountOf(harness: HarnessName, { env, acpCommand }: Pick<Launch, 'env' | 'acpCommand'>): string {
  const signIn = Object.entries(env).filter(([name]) => SIGN_IN.test(name))
  return `${harness} ${sha256(JSON.stringify([hostname(), acpCommand, signIn.sort()])).slice(0, 12)}`
}
