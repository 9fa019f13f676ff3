import { execFileSync, spawn } from 'node:child_process'
import { createECDH, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { decrypt } from 'http_ece'
import { expect, onTestFinished, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { PHONE } from '../support/browser.ts'
import { systemProgram, temporaryDirectory, writeFiles } from '../support/files.ts'
import { startTeam } from '../support/team.ts'
import { visit } from '../support/visit.ts'

async function listening(handle = undefined) {
  const server = createServer(handle)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { server, port: server.address().port }
}

/** Stands in for a browser's push service, and reads each push with the browser's keys. */
async function pushService() {
  const [privateKey, auth] = [createECDH('prime256v1'), randomBytes(16).toString('base64url')]
  const pushes: { text: string; topic: string }[] = []
  const { port } = await listening(async (request, response) => {
    const text = String(decrypt(await buffer(request), { version: 'aes128gcm', privateKey, authSecret: auth }))
    if (request.headers.authorization.startsWith('vapid t=')) pushes.push({ text, topic: request.headers.topic })
    response.writeHead(201).end()
  })
  return {
    pushes,
    subscription: {
      endpoint: `http://127.0.0.1:${port}/push`,
      keys: { p256dh: privateKey.generateKeys('base64url'), auth },
    },
  }
}

/** The manual's way to HTTPS, with a certificate of the test's own. */
async function behindCaddy(caddy: string, port: number, hubUrl: string) {
  const directory = temporaryDirectory()
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=hub.localhost -out cert.pem -keyout key.pem'
  execFileSync('openssl', request.split(' '), { cwd: directory, stdio: 'ignore' })
  const site = `https://:${port} {\nbind 127.0.0.1\ntls cert.pem key.pem\nreverse_proxy ${new URL(hubUrl).host}\n}\n`
  writeFiles(directory, { Caddyfile: `{\nadmin off\nauto_https off\nocsp_stapling off\n}\n${site}` })
  const child = spawn(caddy, ['run', '--config', join(directory, 'Caddyfile')], {
    cwd: directory,
    env: { HOME: directory },
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  let log = ''
  child.stderr.on('data', (chunk) => (log += chunk))
  await expect.poll(() => log).toContain('serving initial configuration')
}

test('a phone is paired behind a proxy, and is pushed what needs its person once they have looked away', async ({
  skip,
}) => {
  const { server, port } = await listening()
  await once(server.close(), 'close')
  const origin = `https://hub.localhost:${port}`
  const team = await startTeam({
    env: { BULLPEN_ALLOWED_HOSTS: 'hub.localhost', BULLPEN_PUSH_AFTER_SECONDS: '3' },
  })
  await behindCaddy(systemProgram('caddy', skip), port, team.hub.url)
  const { pushes, subscription } = await pushService()
  const { page, context } = await visit(origin, skip, {
    viewport: PHONE,
    permissions: ['notifications'],
    args: ['--ignore-certificate-errors'],
  })
  await context.addInitScript((given) => {
    PushManager.prototype.subscribe = async () => ({ ...given, toJSON: () => given })
    localStorage.setItem('bullpen.quiet', 'yes')
  }, subscription)
  const devtools = await context.newCDPSession(page)
  let registrationId: string
  devtools.on('ServiceWorker.workerRegistrationUpdated', ({ registrations }) => {
    registrationId ??= registrations[0]?.registrationId
  })
  await devtools.send('ServiceWorker.enable')

  await page.goto((await team.json(['web', '--phone', origin])).url)
  await page.getByRole('button', { name: 'Menu' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Preferences' }).click()
  const subscribed = page.waitForResponse(/push\.subscribe/)
  await page.getByRole('radio', { name: 'on', exact: true }).click()
  expect((await subscribed).status()).toBe(200)
  await page.keyboard.press('Escape')
  expect(await devtools.send('Page.getAppManifest')).toMatchObject({
    errors: [],
    data: expect.stringContaining('standalone'),
  })

  const { token } = await team.owner.call('members.create', { name: 'bob' })
  const bob = createClient({ url: team.hub.url, token })
  const lookedAtMs = Date.now()
  await team.owner.call('visits.mark', {})
  const { id } = await bob.call('schedules.add', { when: '0 3 * * *', send: { to: '@bob', text: 'tidy up' } })
  await expect.poll(() => pushes).toHaveLength(1)
  expect(Date.now() - lookedAtMs).toBeGreaterThanOrEqual(3000)

  const deliver = ({ text }) =>
    devtools.send('ServiceWorker.deliverPushMessage', { origin, registrationId, data: text })
  // A headless browser has nowhere to show a notification.
  const [worker] = context.serviceWorkers()
  await worker.evaluate(() => {
    self.shown = new Set()
    self.registration.getNotifications = async () => [...self.shown]
    self.registration.showNotification = async (title, options) => {
      const one = { title, ...options, close: () => self.shown.delete(one) }
      self.shown.add(one)
    }
  })
  const shown = () => worker.evaluate(() => [...self.shown].map(({ title, data }) => [title, data]))
  await deliver(pushes[0])
  await expect.poll(shown).toEqual([['bob needs you', `#/needs/${id}`]])
  await worker.evaluate(() => {
    const notification = { ...[...self.shown][0], close() {} }
    self.dispatchEvent(
      Object.assign(new Event('notificationclick'), { notification, waitUntil: (work) => work.catch(() => {}) }),
    )
  })
  await page.waitForURL(`${origin}/#/needs/${id}`)
  await page.getByRole('article').getByText('tidy up').waitFor()

  await team.owner.call('schedules.set', { id, on: true })
  await expect.poll(() => pushes).toEqual([pushes[0], { text: '{"open":[]}', topic: pushes[0].topic }])
  await deliver(pushes[1])
  await expect.poll(shown).toEqual([])
  await page.goto(`${origin}/#/runs`)
  await page.getByText('send to @bob: tidy up').waitFor()
})

test('without an https address, pairing says what is missing', async () => {
  expect((await (await startTeam()).error(['web', '--phone'])).hint).toContain('allowed_hosts')
})
