import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { theMainJob } from '../support/main-job.ts'
import { gate, steps, VARIANTS } from '../support/offline.ts'
import { startTeam } from '../support/team.ts'

const [CLAUDE, CODEX, CODE_MODE] = VARIANTS
const BOTH = [CLAUDE, CODEX]

test.each([CODEX, CODE_MODE])(
  'a mention wakes Claude Code, which edits, asks $title, and answers warm',
  async (codex) => {
    await theMainJob(await startTeam(), codex)
  },
)

test.each(VARIANTS)('$title: a task writes, a question is refused the write, a task writes again', async (variant) => {
  const { spawn, ask, script, repo, requests } = await startTeam()
  const { pid } = await spawn('bob', variant)
  script((request) => steps({ write: join(repo, /create (\w+)/.exec(request.prompt)[1]), content: 'x' })(request))
  await ask('@bob create one')
  await ask('@bob create two', { intent: 'question' })
  await ask('@bob create three')
  expect(['one', 'two', 'three'].map((name) => existsSync(join(repo, name)))).toEqual([true, false, true])
  expect(new Set(requests.map(({ sessionId }) => sessionId)).size).toBe(1)
  expect(readFileSync(join(repo, 'three'), 'utf8')).toContain('x')
  expect(() => process.kill(pid, 0)).not.toThrow()
})

test('chatter between people causes no model request', async () => {
  const { spawn, json, owner, ask, requests } = await startTeam({ env: { BULLPEN_LEASE_SECONDS: '1' } })
  await Promise.all([spawn('ann', CLAUDE), spawn('bob', CODEX)])
  const dave = { env: { BULLPEN_TOKEN: (await json(['member', 'add', 'dave', '--human'])).token } }
  for (const text of ['morning', 'ann and bob are quick', 'try `@ann`', 'mail bob@example.com']) {
    await owner.send('#app', `@dave ${text}`)
    await json(['send', '#app', text], dave)
  }
  // Deliveries are handled in order, so anything that the chatter had caused would have come before these.
  await ask('@ann now you')
  await ask('@bob and you')
  expect(requests.map(({ agent }) => agent)).toEqual(['ann', 'bob'])
  expect(requests[0].prompt).toMatch(/as context only[\s\S]*mail bob@example.com[\s\S]*Unread: #app 8/)
})

test('two agents that always mention each other stop at the hop limit', async () => {
  const { spawn, script, owner, awaitMessage, requests, json } = await startTeam()
  await Promise.all([spawn('ann', CLAUDE), spawn('bob', CODEX)])
  script(({ agent }) => ({ say: `@${agent === 'ann' ? 'bob' : 'ann'} your turn` }))
  await owner.send('#app', '@ann start')
  await awaitMessage('#alerts', ({ text }) => text.includes('hop limit'))
  await expect.poll(() => json(['list'])).toMatchObject([{ status: 'idle' }, { status: 'idle' }])

  expect(requests).toHaveLength(13)
  expect(await owner.read('#alerts')).toHaveLength(1)
  const last = (await owner.read('#app')).at(-1)
  expect(await json(['deliveries', last.id])).toContainEqual(expect.objectContaining({ member: 'bob', state: 'held' }))
})

test.each(BOTH)('$title: twenty mentions at once reach one session, once each and in order', async (variant) => {
  const { spawn, owner, requests } = await startTeam()
  await spawn('bob', variant)
  await Promise.all(Array.from({ length: 20 }, (_, index) => owner.send('#app', `@bob item-${index}.`)))
  await expect.poll(() => owner.call('inbox.list', { member: 'bob' })).toEqual([])

  const inOrder = (await owner.read('#app')).flatMap(({ text }) => text.match(/item-\d+/) ?? [])
  const delivered = requests
    .at(-1)
    .history.flatMap(({ text }) => [...text.matchAll(/intent="task">\n@bob (item-\d+)/g)])
  expect(delivered.map(([, item]) => item)).toEqual(inOrder)
  expect(new Set(requests.map(({ sessionId }) => sessionId)).size).toBe(1)
})

test.each(BOTH)(
  '$title: a message joins a running turn of its conversation, and one from elsewhere waits',
  async (variant) => {
    const { spawn, owner, script, requests, answerTo } = await startTeam()
    await spawn('bob', variant)
    const held = gate()
    script(async () => {
      script(({ raw }) => ({ say: raw.includes('in private') ? 'the DM too' : 'both done' }))
      await held.opened
      return { shell: 'echo working' }
    })
    const first = await owner.send('#app', '@bob first')
    await expect.poll(() => requests).toHaveLength(1)
    const [second, dm] = [await owner.send('#app', '@bob second'), await owner.send('@bob', 'in private')]
    await expect
      .poll(() => owner.call('activity.list', { agent: 'bob' }))
      .toContainEqual(expect.objectContaining({ text: expect.stringContaining('second') }))
    expect(await owner.deliveries(dm)).toMatchObject([{ state: 'pending', reason: 'queued: bob is in a turn' }])
    held.open()

    const answer = await answerTo(second)
    expect(answer.text).toBe('both done')
    expect(await owner.deliveries(first)).toMatchObject([{ reason: `answered in ${answer.id}` }])
    expect((await answerTo(dm, '@bob')).text).toBe('the DM too')
  },
)

test('a turn that Claude Code starts when a background command ends answers the same asker', async () => {
  const { spawn, script, ask, awaitMessage, repo, run } = await startTeam()
  await spawn('bob', CLAUDE, '--permissions', 'full')
  const command = 'until [ -e built ]; do sleep 0.05; done'
  script(steps({ tool: 'Bash', input: { command, run_in_background: true } }, { say: 'It is building.' }))
  const { replyTo } = await ask('@bob build it')
  script(() => ({ say: 'The build has ended.' }))
  writeFiles(repo, { built: '' })
  expect(await awaitMessage('#app', ({ text }) => text === 'The build has ended.')).toMatchObject({ replyTo })
  await expect.poll(async () => (await run(['tail', 'bob'])).stdout).toContain('started a turn by itself')
})

test('after a compaction the next briefing restores the roster and channels', async () => {
  const { spawn, script, ask, requests } = await startTeam()
  await spawn('bob', CODEX, '--', '-c', 'model_auto_compact_token_limit=100000')
  await ask('@bob one')
  await ask('@bob two')
  script(steps({ say: 'full', contextTokens: 120_000 }))
  await ask('@bob three')
  script(steps())
  await ask('@bob four')
  await ask('@bob five')
  const restored = (words: string) =>
    requests.findLast(({ prompt }) => prompt.includes(words)).prompt.includes('Your channels: #app')
  expect(['one', 'two', 'five'].map((word) => restored(`@bob ${word}`))).toEqual([true, false, true])
})
