import { rmSync } from 'node:fs'
import { hostname } from 'node:os'
import { HubList } from '../../client/hub-list.ts'
import { redeemInvite } from '../../client/index.ts'
import { prepareHome } from '../../config/home.ts'
import { isLoopback } from '../../gateways/listening.ts'
import { BullpenError, explain, hasCode } from '../../protocol/core/errors.ts'
import { toName } from '../../protocol/core/names.ts'
import { clientFor } from '../shell/connect.ts'
import { ask, textOrStdin } from '../shell/input.ts'
import { type LoginKind, loginFile, readLogin, writeLogin } from '../shell/logins.ts'
import { type Shell, UsageError } from '../shell/shell.ts'

export interface LoginFlags {
  name?: string
  force?: boolean
}

export async function login(shell: Shell, url: string, given: string | undefined, { name, force }: LoginFlags) {
  shell.assertPerson('log this machine in or out')
  const urls = [...new HubList(url).urls]
  const exposed = urls.filter((hub) => hub.startsWith('http:') && !isLoopback(new URL(hub).hostname))
  shell.warn(exposed.map((hub) => `${hub} is not encrypted, so the credential crosses the network in the clear.`))
  const code = (given ?? (shell.interactive ? await ask('Invite code:') : await textOrStdin('-'))).trim()
  if (code === '') throw new UsageError('That needs an invite code.', 'An owner makes one with `bullpen invite`.')

  // A code works once, so whatever could keep us from storing its credential is ruled out first.
  prepareHome(shell.home)
  const kind: LoginKind = code.startsWith('bpi_runner_') ? 'runner' : 'member'
  const earlier = force ? undefined : readLogin(shell.home, kind)
  if (earlier) {
    const hint = `Run \`bullpen logout${kind === 'runner' ? ' --runner' : ''}\` first, or replace that login with --force.`
    throw new BullpenError('conflict', `This machine is logged in to ${earlier.urls.join(', ')} already.`, hint)
  }
  const usual = kind === 'runner' ? machineName() : toName(shell.env.USER ?? '', 'member')
  const { token, ...member } = await redeemInvite(urls, { code, name: name ?? usual })
  writeLogin(shell.home, kind, { urls, token })
  const next = kind === 'runner' ? ' Start it with `bullpen runner`.' : ''
  shell.result(
    { ...member, url: urls.join(',') },
    () => `Logged in to ${urls.join(', ')} as ${member.name} (${member.role}).${next}`,
  )
}

export async function logout(shell: Shell, { runner, force }: { runner?: boolean; force?: boolean }) {
  shell.assertPerson('log this machine in or out')
  const kind = runner || !readLogin(shell.home, 'member') ? 'runner' : 'member'
  const stored = readLogin(shell.home, kind)
  if (!stored) return shell.result({ loggedOut: false }, () => 'This machine is not logged in.')
  try {
    await clientFor(shell.home, stored.urls, stored.token).call('credentials.revoke', {})
  } catch (error) {
    if (!hasCode(error, 'unauthorized')) {
      const { code, message } = BullpenError.from(error)
      if (!force) throw new BullpenError(code, message, 'To forget the credential without revoking it, add --force.')
      shell.warn([`The credential has not been revoked. ${explain(error)}`])
    }
  }
  rmSync(loginFile(shell.home, kind))
  shell.result({ loggedOut: true }, () => `Logged out of ${stored.urls.join(', ')}.`)
}

export function machineName(): string {
  return toName(hostname().split('.')[0] ?? '', 'machine')
}
