import { dirname, join } from 'node:path'
import type { Home } from '../../config/home.ts'
import { readTextFile } from '../../config/text-file.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { BullpenError } from '../../protocol/core/errors.ts'

/** A credential for a team elsewhere, with the hubs that it is for. */
export interface Login {
  urls: string[]
  token: string
}

/** A machine can be both a person's and a runner, with a credential for each. */
export type LoginKind = 'member' | 'runner'

export function loginFile(home: Home, kind: LoginKind): string {
  return join(dirname(home.ownerCredential), `${kind}-login.json`)
}

export function readLogin(home: Home, kind: LoginKind): Login | undefined {
  const text = readTextFile(loginFile(home, kind))
  if (text === undefined) return undefined
  try {
    const { urls, token } = JSON.parse(text) as Login
    if (typeof token === 'string' && urls.every((url) => typeof url === 'string')) return { urls, token }
  } catch {
    // Reported below, without the text, which may hold the credential.
  }
  throw new BullpenError('invalid_settings', `${loginFile(home, kind)} is damaged.`, 'Delete it and log in again.')
}

export function writeLogin(home: Home, kind: LoginKind, login: Login): void {
  writePrivateFile(loginFile(home, kind), `${JSON.stringify(login)}\n`)
}

/** A stored credential is never sent to the hubs of another team. */
export function loginFor(home: Home, kind: LoginKind, urls: readonly string[]): Login | undefined {
  const login = readLogin(home, kind)
  return login && urls.every((url) => login.urls.includes(url)) ? login : undefined
}
