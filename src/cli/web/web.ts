import { lookup } from 'node:dns/promises'
import { dirname, join } from 'node:path'
import { createClient } from '../../client/index.ts'
import { type Home, prepareHome } from '../../config/home.ts'
import { givenSettings } from '../../config/settings.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { SIGN_IN_FRAGMENT } from '../../protocol/features/browsers/browser.ts'
import { readHubAddress } from '../../server/hub-address.ts'
import { ensureHub } from '../hub/background.ts'
import { connectionOf } from '../shell/connect.ts'
import type { Shell } from '../shell/shell.ts'
import { when } from '../shell/wording.ts'
import { openInBrowser } from './browser.ts'

export async function openWebUi(shell: Shell, open: boolean): Promise<void> {
  await ensureHub(shell)
  const { url, expiresAt } = await signInLink(shell)
  const opened = open && !shell.json && (await openInBrowser(shell.env, leadingTo(url, shell.home)))
  const lead = opened ? 'Opening your browser. If nothing appears, open this link' : 'Open this link'
  shell.result({ url, expiresAt }, () => `${lead}. It signs one browser in, until ${when(expiresAt)}:\n\n  ${url}`)
}

export async function pairPhone(shell: Shell, address: string | undefined): Promise<void> {
  await ensureHub(shell)
  const { url: hubs, token } = await connectionOf(shell)
  const { allowedHosts = [] } = givenSettings(shell.home, shell.env)
  const given = address ?? allowedHosts[0]
  const origin = given ? (URL.parse(given.includes('://') ? given : `https://${given}`)?.origin ?? '') : hubs.current
  if (!origin.startsWith('https:')) {
    const hint =
      'Put the hub behind a proxy or a tunnel, name that in `allowed_hosts`, and restart. docs/away.md shows how.'
    throw new BullpenError('invalid_settings', 'A phone needs the hub at an https address, and it has none.', hint)
  }
  const { host, hostname } = new URL(origin)
  if (address && !hubs.current.startsWith('https:') && !allowedHosts.some((one) => one === host || one === hostname))
    shell.warn([`The hub answers to ${hostname} only once that is in \`allowed_hosts\`, and it has been restarted.`])
  const { code, expiresAt } = await createClient({ url: hubs, token }).call('browsers.link', {})
  const url = `${origin}/${SIGN_IN_FRAGMENT}${code}`
  const { renderUnicodeCompact } = await import('uqr')
  // White on black whatever the terminal's theme, since a camera reads the code only that way round.
  const picture = renderUnicodeCompact(url, { border: 2 }).replace(/^.+$/gm, '\u001b[97;40m$&\u001b[0m')
  if (!shell.json && shell.interactive) process.stdout.write(`${picture}\n\n`)
  shell.result({ url, expiresAt }, () => `This signs one phone in, until ${when(expiresAt)}:\n\n  ${url}`)
}

/** Of several hubs, it leads to the one that made it: no other may know its code. */
export async function signInLink(shell: Shell): Promise<{ url: string; expiresAt: string }> {
  const { url: hubs, token } = await connectionOf(shell)
  const client = createClient({ url: hubs, token })
  if (hubs.urls.length > 1) await client.call('hub.info', {})
  const { code, expiresAt } = await client.call('browsers.link', {})
  const own = hubs.agentFor(hubs.current) && readHubAddress(shell.home)
  const origin = own?.pageUrl && (await browsersKnowLocalNames()) ? own.pageUrl : (own?.url ?? hubs.current)
  // A fragment is never sent to a server, so the code reaches no log and no Referer.
  return { url: `${origin}/${SIGN_IN_FRAGMENT}${code}`, expiresAt }
}

/** Chrome and Firefox take names under `.localhost` to loopback themselves. Safari asks the system, which may not. */
async function browsersKnowLocalNames(): Promise<boolean> {
  if (process.platform !== 'darwin') return true
  const found = await lookup('bullpen.localhost').catch(() => undefined)
  return found?.address === '127.0.0.1' || found?.address === '::1'
}

/** Other users can read a command line, so the browser is given a private file that leads on to the link. */
function leadingTo(url: string, home: Home): string {
  // Agents are kept out of this directory.
  const file = join(dirname(home.ownerCredential), 'sign-in.html')
  const target = new URL(url).href.replaceAll('&', '&amp;').replaceAll('"', '&quot;')
  prepareHome(home)
  writePrivateFile(file, `<!doctype html><title>Bullpen</title><meta http-equiv="refresh" content="0;url=${target}">\n`)
  return file
}
