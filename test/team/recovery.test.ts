import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { describe, expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { texts } from '../support/hub.ts'
import { gate, steps, VARIANTS } from '../support/offline.ts'
import { refused } from '../support/refusal.ts'
import { freshMachine, isRunning, startTeam } from '../support/team.ts'

const LINGER = `node -e "process.on('SIGTERM', () => {}); fs.writeFileSync('pid', '' + process.pid); setTimeout(() => {}, 90000)"`
const env = { BULLPEN_STOP_GRACE_SECONDS: '0.3' }

describe.each(VARIANTS.slice(0, 2))('$title', (variant) => {
  /** Gets the agent into the middle of a command, does the damage, and checks that it picks up where it was. */
  async function survives(team, damage: (agent) => Promise<unknown>, attempts: number) {
    const before = await team.spawn('bob', variant, '--permissions', 'full')
    await team.ask('@bob remember the walrus')
    team.script(steps({ shell: LINGER }))
    const sent = await team.owner.send('#app', '@bob long job')
    const commandPid = () => Number(readFileSync(join(team.repo, 'pid'), 'utf8'))
    await expect.poll(commandPid).toBeGreaterThan(0)

    team.script(() => ({ say: 'finished' }))
    await damage(before)
    await team.answerTo(sent)
    expect(texts(await team.owner.read('#app')).filter((text) => text === 'finished')).toHaveLength(1)
    expect(await team.owner.deliveries(sent)).toMatchObject([{ state: 'acked', attempts }])
    expect(team.requests.at(-1)).toMatchObject({
      sessionId: before.sessionId,
      prompt: expect.stringContaining('attempt="2"'),
    })
    expect(team.requests.at(-1).raw).toContain('remember the walrus')
    expect([await isRunning(before.pid), await isRunning(commandPid())]).toEqual([false, false])
  }

  test('resumes after SIGKILL of the harness, and says so where it was asked', async () => {
    const team = await startTeam({ env })
    await survives(team, async ({ pid }) => process.kill(pid, 'SIGKILL'), 1)
    expect(texts(await team.owner.read('#app'))).toContainEqual(expect.stringMatching(/bob's turn failed: .* SIGKILL/))
  })

  test('resumes after SIGKILL of the hub and its runner', async () => {
    const team = await startTeam({ env })
    await survives(team, () => team.hub.stop('SIGKILL').then(team.restart), 0)
  })

  test('resumes after SIGKILL of a runner of its own', async () => {
    const team = await startTeam({ env, serve: ['--no-runner'] })
    const runner = await team.start(['runner'])
    await survives(team, () => runner.stop('SIGKILL').then(() => team.start(['runner'])), 0)
  })

  test('resumes after stop and spawn', async () => {
    const team = await startTeam({ env })
    const stopAndSpawn = async () => {
      expect(await team.json(['shutdown', 'bob'])).toMatchObject({ status: 'stopped', inbox: 1 })
      await team.json(['spawn', 'bob'], { cwd: team.directory })
    }
    await survives(team, stopAndSpawn, 0)
  })

  test('finishes its turn while the hub is away, and its tools work afterwards', async () => {
    const team = await startTeam({ serve: ['--no-runner'] })
    await team.start(['runner'])
    const { pid } = await team.spawn('bob', variant)
    const held = gate()
    team.script(() => held.opened.then(() => ({ say: 'finished' })))
    const sent = await team.owner.send('#app', '@bob go')
    await expect.poll(() => team.requests).toHaveLength(1)
    await team.hub.stop('SIGKILL')
    held.open()
    await team.restart()
    await team.answerTo(sent)
    expect(team.requests).toHaveLength(1)

    team.script(steps({ hub: 'send', input: { to: '#app', text: 'by tool' } }))
    await team.ask('@bob again')
    expect(texts(await team.owner.read('#app'))).toEqual(['@bob go', 'finished', '@bob again', 'by tool', 'done'])
    expect((await team.agent('bob')).pid).toBe(pid)
  })

  test('a turn that keeps failing is reported where it was asked, and can be retried', async () => {
    const { spawn, script, owner, awaitMessage, answerTo, json } = await startTeam({
      env: { BULLPEN_MAX_ATTEMPTS: '2' },
    })
    await spawn('bob', variant)
    script(() => ({ fail: 400 }))
    const sent = await owner.send('@bob', 'go')
    expect((await awaitMessage('@bob', ({ text }) => text.includes('gave up'))).text).toContain(
      'The script says to fail',
    )
    script(steps())
    await json(['retry', sent.id])
    expect((await answerTo(sent, '@bob')).text).toBe('done')
  })
})

test('three crashes stop the restarts and tell #alerts', async () => {
  const { spawn, agent, owner, awaitMessage, answerTo, json } = await startTeam()
  await spawn('bob', VARIANTS[0])
  const killed = new Set([null])
  for (let crash = 0; crash < 3; crash++) {
    await expect.poll(async () => killed.has((await agent('bob')).pid)).toBe(false)
    const { pid } = await agent('bob')
    killed.add(pid)
    process.kill(pid, 'SIGKILL')
  }
  await awaitMessage('#alerts', ({ text }) => text.includes('bob has stopped. It crashed 3 times in 5 minutes'))
  expect(await agent('bob')).toMatchObject({ status: 'failed', pid: null })
  const sent = await owner.send('#app', '@bob hello')
  expect(sent.deliveries[0].reason).toContain('has failed')
  await json(['spawn', 'bob'])
  await answerTo(sent)
})

test('an agent whose harness has gone fails with the cause when the hub starts again', async () => {
  const team = await startTeam()
  await team.spawn('bob', VARIANTS[0])
  await team.hub.stop()
  writeFiles(team.home, { 'config.yaml': 'claude_command: /gone/claude' })
  await team.restart()
  expect((await team.awaitMessage('#alerts', () => true)).text).toContain('/gone/claude')
})

function integrityOf(home: string) {
  const file = new Database(join(home, 'store', 'bullpen.db'), { readonly: true })
  const result = file.pragma('integrity_check', { simple: true })
  file.close()
  return result
}

async function allOf(owner, from: string) {
  const all = []
  for (;;) {
    const page = await owner.read(from, { after: all.at(-1)?.id ?? 'm0' })
    if (page.length === 0) return all
    all.push(...page)
  }
}

test('SIGKILL of the hub under concurrent sends loses no acknowledged message', async () => {
  const team = await startTeam({ serve: ['--no-runner'] })
  await team.json(['member', 'add', 'bob'])
  const acknowledged = new Map()
  let { hub } = team
  for (let round = 1; round <= 3; round++) {
    const senders = Array.from({ length: 16 }, async (_, sender) => {
      for (let index = 0; index < 100; index++) {
        const text = `@bob ${round}/${sender}/${index}`
        acknowledged.set((await team.owner.send('#team', text)).id, text)
        if (acknowledged.size === round * 200) void hub.stop('SIGKILL')
      }
    })
    expect((await Promise.allSettled(senders)).map(({ reason }) => reason?.code)).toContain('unreachable')
    await hub.stop('SIGKILL')
    hub = await team.restart()
  }

  const stored = await allOf(team.owner, '#team')
  expect(Object.fromEntries(stored.map(({ id, text }) => [id, text]))).toMatchObject(Object.fromEntries(acknowledged))
  expect(new Set(texts(stored)).size).toBe(stored.length)
  expect(await team.owner.call('inbox.list', { member: 'bob', limit: 1000 })).toHaveLength(stored.length)
  expect(integrityOf(team.home)).toBe('ok')
})

test('when the system refuses to grow the store, the send fails and nothing is corrupted', async () => {
  const machine = await freshMachine()
  const cramped = await machine.start(['serve'], { through: ['/bin/sh', '-c', 'ulimit -f 4000 && exec "$@"', 'sh'] })
  const sent = []
  const fill = async () => {
    while (sent.length < 200) sent.push((await machine.owner(cramped.url).send('#team', 'x'.repeat(100_000))).id)
  }
  await refused(fill(), 'storage_failed', 'Nothing of this request was saved')
  expect(await machine.json(['read', '#team', '-n', '1'])).toMatchObject([{ id: sent.at(-1) }])
  await cramped.stop('SIGKILL')

  const owner = machine.owner((await machine.start(['serve'])).url)
  expect((await allOf(owner, '#team')).map(({ id }) => id)).toEqual(sent)
  expect(integrityOf(machine.home)).toBe('ok')
})

test('a second hub or runner on one home refuses, and leaves the first alone', async () => {
  const { error, json, home, hub } = await startTeam()
  expect(await error(['serve'])).toMatchObject({
    exit: 1,
    code: 'conflict',
    message: expect.stringContaining('Another hub'),
  })
  expect(await error(['runner'])).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('already running'),
  })
  expect(existsSync(join(home, 'run', 'hub.json'))).toBe(true)
  expect(await json(['status'])).toMatchObject({ url: hub.url })
})
