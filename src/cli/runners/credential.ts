import { HubList } from '../../client/hub-list.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { homeCredentialFor, hubListOf } from '../../server/own-hub.ts'
import { machineName } from '../logins/login.ts'
import { clientFor, credentialFor, hubUrls, settingsUrl } from '../shell/connect.ts'
import { loginFor, readLogin, writeLogin } from '../shell/logins.ts'
import type { Shell } from '../shell/shell.ts'

/** Where a runner of its own connects, and as whom. It never runs with more than a runner's rights. */
export async function runnerCredential(shell: Shell, name: string | undefined) {
  const { home, env } = shell
  shell.assertPerson('start a runner')
  const { urls } = new HubList((await settingsUrl(shell)) ?? readLogin(home, 'runner')?.urls ?? (await hubUrls(shell)))
  const using = (token: string) => ({ hubs: hubListOf(home, urls, token), token })
  const ofLocalHub = loginFor(home, 'member', urls) ? undefined : homeCredentialFor(home, home.runnerCredential, urls)
  const stored = loginFor(home, 'runner', urls)?.token ?? ofLocalHub
  if (stored && !env.BULLPEN_TOKEN) return using(stored)

  const given = credentialFor(shell, urls)
  const client = clientFor(home, urls, given)
  const { me } = await client.call('hub.info', {})
  if (me.role === 'runner') return using(given)
  if (stored) return using(stored)
  if (me.role !== 'owner') {
    const hint = 'Ask an owner for `bullpen invite NAME --runner`, and redeem it here with `bullpen login URL`.'
    throw new BullpenError('forbidden', `${me.name}'s credential is not a runner's.`, hint)
  }
  const { token } = await client.call('runners.add', { name: name ?? machineName() })
  writeLogin(home, 'runner', { urls: [...urls], token })
  return using(token)
}
