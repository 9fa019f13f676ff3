import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { credentialFor } from '../../src/cli/shell/connect.ts'
import { lastingClients } from '../../src/cli/shell/lasting-clients.ts'
import { Shell } from '../../src/cli/shell/shell.ts'
import { orUndefined } from '../../src/lib/or-undefined.ts'
import { startTeam } from '../support/team.ts'

const NOT_THE_HUB = "what answers there is not this home's hub"

/** Another program on the port that a hub had. It agrees to everything. */
async function takePort(url: string) {
  const sockets = new Set<Socket>()
  let heard = ''
  const server = createServer((socket) => {
    sockets.add(socket.on('error', () => {}))
    socket.on('data', (chunk) => {
      heard += chunk
      socket.write('HTTP/1.1 200 OK\r\nx-bullpen-proof: AAAA\r\ncontent-length: 2\r\n\r\n{}')
    })
  })
  await once(server.listen(Number(new URL(url).port), '127.0.0.1'), 'listening')
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy()
    server.close()
  })
  return { heard: () => heard }
}

test('a command sends no credential to what has the port of a crashed hub, even if its pid is in use again', async () => {
  const { hub, home, error } = await startTeam()
  const file = join(home, 'run/hub.json')
  await hub.stop('SIGKILL')
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), pid: process.pid }))
  const other = await takePort(hub.url)
  for (const args of [['send', '#team', 'hello'], ['runner']])
    expect(await error(args)).toMatchObject({ code: 'unreachable', message: expect.stringContaining(NOT_THE_HUB) })
  expect(other.heard()).toContain('HEAD /proof')
  expect(other.heard()).not.toMatch(/authorization|hello/i)
})

test("the home's credentials go to no other program when settings name the hub's address", async () => {
  const { hub, error } = await startTeam()
  await hub.stop()
  const other = await takePort(hub.url)
  for (const BULLPEN_URL of [hub.url, hub.url.replace('127.0.0.1', 'localhost')])
    for (const args of [['whoami'], ['web'], ['runner']])
      expect((await error(args, { env: { BULLPEN_URL } })).message).toContain("this home's hub is not running")
  expect(other.heard()).toBe('')
})

test("the home's credentials go to no other team's hub, and do go to the names that its own hubs answer to", async () => {
  const other = await startTeam({ serve: ['--no-runner'] })
  await other.hub.stop()
  const { heard } = await takePort(other.hub.url)
  const team = await startTeam({ env: { BULLPEN_ALLOWED_HOSTS: '["a.example","b.example"]' }, serve: ['--no-runner'] })
  for (const BULLPEN_URL of [other.hub.url, `${other.hub.url},${team.hub.url}`])
    for (const args of [['whoami'], ['runner']]) {
      const { message } = await team.error(args, { env: { BULLPEN_URL } })
      expect([heard(), message]).toEqual(['', expect.stringContaining('no credential for that hub')])
    }

  const sentTo = (...urls: string[]) => orUndefined(() => credentialFor(new Shell(team.env, true, []), urls))
  expect(sentTo('https://a.example', `https://b.example:${new URL(team.hub.url).port}`)).toBe(team.owner.token)
  for (const url of ['http://a.example', 'https://a.example:1', 'https://c.example'])
    expect(sentTo(url)).toBeUndefined()
})

test('a runner and a UI that outlive their hub tell it from another program, and go on when it is back', async () => {
  const team = await startTeam({ env: { BULLPEN_LEASE_SECONDS: '6' }, serve: ['--no-runner'] })
  const runner = await team.start(['runner'], { env: { BULLPEN_URL: team.hub.url } })
  const named = await lastingClients(new Shell({ ...team.env, BULLPEN_URL: team.hub.url }, true, []))
  const found = await lastingClients(new Shell(team.env, true, []))
  for (const { client } of [named, found]) await client.call('hub.info', {})

  await team.hub.stop('SIGKILL')
  const other = await takePort(team.hub.url)
  for (const { client } of [named, found])
    await expect.poll(() => client.call('hub.info', {}).catch(({ message }) => message)).toContain('is not running')
  await expect.poll(runner.log).toContain('the leases have lapsed')
  expect(other.heard()).toBe('')

  const again = await team.start(['serve', '--no-runner'])
  expect(again.url).not.toBe(team.hub.url)
  for (const { client } of [named, found]) expect((await client.call('hub.info', {})).me.role).toBe('owner')
  await expect.poll(async () => (await team.json(['runners']))[0]).toMatchObject({ live: true })
  await team.spawn('bob', { harness: 'claude' })
  expect(other.heard()).toBe('')
})

test("an agent's shell cannot have a browser signed in as the owner", async () => {
  const { error } = await startTeam()
  expect(await error(['web'], { env: { BULLPEN_SESSION: 'mark' } })).toMatchObject({ code: 'unauthorized' })
})
