import { dirname, join } from 'node:path'
import { HubList } from '../client/hub-list.ts'
import { createClient } from '../client/index.ts'
import { type Home, prepareHome } from '../config/home.ts'
import { writePrivateFile } from '../config/text-file.ts'
import { SIGN_IN_FRAGMENT } from '../protocol/browser.ts'
import { openInBrowser } from './browser.ts'
import { credentialFor, hubUrls } from './connect.ts'
import { ensureHub } from './ensure-hub.ts'
import type { Shell } from './shell.ts'
import { when } from './wording.ts'

export async function openWebUi(shell: Shell, open: boolean): Promise<void> {
  await ensureHub(shell)
  const { code, expiresAt } = await shell.call('browsers.link', {})
  // A fragment is never sent to a server, so the code reaches no log and no Referer.
  const url = `${await answeringHub(shell)}/${SIGN_IN_FRAGMENT}${code}`
  const opened = open && !shell.json && (await openInBrowser(shell.env, leadingTo(url, shell.home)))
  const lead = opened ? 'Opening your browser. If nothing appears, open this link' : 'Open this link'
  shell.result({ url, expiresAt }, () => `${lead}. It signs one browser in, until ${when(expiresAt)}:\n\n  ${url}`)
}

/** Of several hubs, one that is up. */
async function answeringHub(shell: Shell): Promise<string> {
  const hubs = new HubList(await hubUrls(shell))
  if (hubs.urls.length > 1)
    await createClient({ url: hubs, token: credentialFor(shell, hubs.urls) }).call('hub.info', {})
  return hubs.current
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
