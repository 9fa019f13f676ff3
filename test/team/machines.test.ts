import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { texts } from '../support/hub.ts'
import { gate, steps, VARIANTS } from '../support/offline.ts'
import { startProxy } from '../support/proxy.ts'
import { freshMachine, isRunning, startTeam } from '../support/team.ts'

const modeOf = (path: string) => statSync(path).mode & 0o777

test('a person joins from another machine with an invite, and logs out', async () => {
  const team = await startTeam({ serve: ['--no-runner'] })
  const laptop = await freshMachine()
  const { code } = await team.json(['invite', 'bob'])
  expect(await laptop.json(['login', team.hub.url], { stdin: `${code}\n` })).not.toHaveProperty('token')
  const file = join(laptop.home, 'credentials', 'member-login.json')
  expect(modeOf(file)).toBe(0o600)
  expect(await laptop.json(['whoami'])).toMatchObject({ name: 'bob', role: 'member', url: team.hub.url })
  expect(await laptop.error(['runner'])).toMatchObject({ code: 'forbidden' })
  const elsewhere = { env: { BULLPEN_URL: team.hub.url.replace('127.0.0.1', 'localhost') } }
  expect((await laptop.error(['whoami'], elsewhere)).message).toContain('no credential for that hub')

  const alsoElsewhere = { env: { BULLPEN_URL: `${team.hub.url},${elsewhere.env.BULLPEN_URL}` } }
  expect((await laptop.error(['whoami'], alsoElsewhere)).message).toContain('no credential for that hub')

  const { token } = await laptop.json(['member', 'rotate', 'bob'])
  expect(await laptop.json(['logout'])).toEqual({ loggedOut: true })
  expect(await team.error(['whoami'], { env: { BULLPEN_TOKEN: token } })).toMatchObject({ code: 'unauthorized' })
  expect((await laptop.error(['login', team.hub.url, code])).message).toContain('has been used')
})

test('a runner on another machine hosts an agent through a sleep, and stops it while cut off', async () => {
  const team = await startTeam({ env: { BULLPEN_LEASE_SECONDS: '4' } })
  const proxy = await startProxy(team.hub.url)
  onTestFinished(proxy.close)
  const far = await freshMachine({ BULLPEN_HUB_SILENCE_SECONDS: '1.5', BULLPEN_STOP_GRACE_SECONDS: '0.3' })
  await far.json(['login', proxy.url, (await team.json(['invite', 'gpu', '--runner'])).code])
  const runner = await far.start(['runner', '--name', 'gpu'])
  const { pid } = await team.spawn('bob', VARIANTS[0], '--on', 'gpu', '--cwd', far.repo)
  expect(await team.json(['runners'])).toMatchObject([
    { name: 'local', agents: [] },
    { name: 'gpu', agents: ['bob'], harnesses: expect.arrayContaining(['claude', 'codex']) },
  ])

  async function inMidTurn(text: string, happen: () => Promise<void>) {
    const held = gate()
    const asked = far.requests.length
    far.script(() => held.opened.then(() => ({ say: `${text} done` })))
    const sent = await team.owner.send('#app', `@bob ${text}`)
    await expect.poll(() => far.requests.length).toBeGreaterThan(asked)
    await happen()
    held.open()
    await team.answerTo(sent)
    expect(await team.owner.deliveries(sent)).toMatchObject([{ state: 'acked', attempts: 0 }])
  }

  await inMidTurn('first', async () => {
    process.kill(runner.pid, 'SIGSTOP')
    try {
      await expect.poll(async () => (await team.agent('bob')).status).toBe('dormant')
    } finally {
      process.kill(runner.pid, 'SIGCONT')
    }
  })
  expect([far.requests.length, await isRunning(pid)]).toEqual([1, true])

  await inMidTurn('second', async () => {
    proxy.cut()
    await expect.poll(() => isRunning(pid)).toBe(false)
    proxy.mend()
  })
  expect(texts(await team.owner.read('#app'))).toEqual(['@bob first', 'first done', '@bob second', 'second done'])
  expect(team.requests).toEqual([])

  await team.json(['runners', 'remove', 'gpu'])
  expect(await runner.exited).toEqual([1, null])
  expect(await team.agent('bob')).toMatchObject({ status: 'stopped' })
})

test("a runner started with an owner's credential keeps one of its own, and its agents' tools fail over", async () => {
  const team = await startTeam({ serve: ['--no-runner'] })
  const proxy = await startProxy(team.hub.url)
  onTestFinished(proxy.close)
  const far = await freshMachine({ BULLPEN_URL: `${proxy.url},${team.hub.url}` })
  await far.start(['runner', '--name', 'gpu'], { env: { BULLPEN_TOKEN: team.owner.token } })
  expect(await far.json(['whoami'])).toMatchObject({ name: 'gpu', role: 'runner' })
  await team.spawn('bob', VARIANTS[0], '--cwd', far.repo)
  await proxy.close()
  far.script(steps({ hub: 'send', input: { to: '#app', text: 'by tool' } }))
  await team.ask('@bob go')
  expect(texts(await team.owner.read('#app'))).toEqual(['@bob go', 'by tool', 'done'])
})

test('a backup taken while the hub runs is restored once it has stopped', async () => {
  const team = await startTeam({ serve: ['--no-runner'] })
  await team.owner.send('#team', 'kept')
  const { file } = await team.json(['backup'])
  expect(modeOf(file)).toBe(0o600)
  await team.owner.send('#team', 'lost')
  expect(await team.error(['restore', file, '--yes'])).toMatchObject({ code: 'conflict' })
  expect(await team.error(['export'], { env: { BULLPEN_SESSION: 'x' } })).toMatchObject({ code: 'forbidden' })
  const other = await freshMachine()
  expect(await other.json(['import', '-'], { stdin: (await team.run(['export'])).stdout })).toMatchObject({
    rows: { messages: 2 },
  })

  await team.hub.stop()
  expect(await team.hub.exited).toEqual([0, null])
  const cut = join(team.directory, 'cut.gz')
  writeFileSync(cut, readFileSync(file).subarray(0, -20))
  expect((await team.error(['restore', cut, '--yes'])).message).toContain('unexpected end of file')
  await team.json(['restore', file, '--yes'])
  await team.restart()
  expect(texts(await team.owner.read('#team'))).toEqual(['kept'])
})

test('a restore lets in nobody who has been shut out since, and keeps a new credential working', async () => {
  const team = await startTeam({ serve: ['--no-runner'] })
  const { call } = team.owner
  const { token: lost } = await call('members.create', { name: 'bob', kind: 'human' })
  const { code } = await call('invites.create', {})
  const { file } = await team.json(['backup'])
  await team.owner.send('#team', 'between')
  const second = await team.json(['backup'])
  const { token: fresh } = await team.json(['member', 'rotate', 'bob'])
  await call('invites.revoke', {})
  await team.hub.stop()
  for (const backup of [file, second.file])
    expect((await team.run(['restore', backup, '--yes'])).stderr).not.toContain('work again')

  const { url } = await team.restart()
  const as = (token: string) => createClient({ url, token })
  expect((await as(fresh).call('hub.info', {})).me.name).toBe('bob')
  await expect(as(lost).call('hub.info', {})).rejects.toMatchObject({ code: 'unauthorized' })
  await expect(call('invites.redeem', { code, name: 'eve' })).rejects.toThrow(/invit/)

  // On another machine a new team gives way to the backup, and that to a later one.
  const standby = await startTeam({ serve: ['--no-runner'] })
  await standby.hub.stop()
  await team.owner.send('#team', 'later')
  for (const backup of [file, (await team.json(['backup'])).file])
    expect((await standby.run(['restore', backup, '--yes'])).stderr).toContain('revoked since the backup work again')
  const there = createClient({ url: (await standby.restart()).url, token: fresh })
  expect((await there.call('hub.info', {})).me.name).toBe('bob')
})

test('a hub in the background logs JSON lines to a private file', async () => {
  const { json, home } = await freshMachine()
  await json(['up'])
  await json(['down'])
  const [file] = readdirSync(join(home, 'logs')).filter((name) => /^hub\.\d+\.log$/.test(name))
  const lines = readFileSync(join(home, 'logs', file), 'utf8')
    .trim()
    .split('\n')
  expect(lines.map((line) => JSON.parse(line).msg)).toEqual(expect.arrayContaining(['hub ready', 'hub draining']))
  expect(modeOf(join(home, 'logs', file))).toBe(0o600)
})
