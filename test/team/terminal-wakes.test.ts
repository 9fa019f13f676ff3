import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { signalProcess } from '../../src/workspace/exec/exec.ts'
import { texts } from '../support/hub.ts'
import { steps } from '../support/offline.ts'
import { answering, askedIn, failingOnce, terminalTeam } from '../support/terminal-team.ts'

async function claudeSession(skip, flags = [], env = {}) {
  const team = await terminalTeam(skip, env)
  const screen = team.bullpen('claude', '--as', 'pat', ...flags)
  await team.reaches('pat', 'idle')
  const sockets = join(team.env.XDG_RUNTIME_DIR, 'cc-socks')
  const [socket] = readdirSync(sockets)
  return { ...team, screen, inboxSocket: join(sockets, socket), pid: Number.parseInt(socket, 10) }
}

test('a frozen terminal leaves the message pending and says so; with no inbox socket the hook wakes it', async ({
  skip,
}) => {
  const team = await claudeSession(skip, [], { BULLPEN_WAKE_RECEIPT_SECONDS: '3', BULLPEN_WAKE_RETRY_SECONDS: '2' })
  await team.screen.shows('❯')
  team.screen.type('a draft')
  await team.screen.shows('a draft')
  team.play(answering('here'))
  const thaw = () => signalProcess(team.pid, 'SIGCONT')
  onTestFinished(thaw)
  signalProcess(team.pid, 'SIGSTOP')
  const sent = await team.owner.send('#app', '@pat hello?')
  const notice = await team.awaitMessage('#app', ({ kind }) => kind === 'notice')
  expect(notice.text).toMatch(/could not be woken: no receipt from the inbox socket; .*re-wake hook/)
  await expect
    .poll(() => team.deliveryOf(sent))
    .toMatchObject({
      state: 'pending',
      attempts: 0,
      reason: expect.stringContaining('could not be woken'),
    })
  thaw()
  await team.answerTo(sent)
  expect(team.lastRequest().raw.match(/@pat hello\?/g)).toHaveLength(1)

  // A turn that fails has no `Stop`, and has to leave a hook waiting all the same.
  rmSync(team.inboxSocket)
  team.play(failingOnce(answering('here')))
  await team.ask('@pat and now?')
  expect(team.lastRequest().raw).toMatch(/Bullpen wake \w+\.2/)
  // On a slow machine the second message may earn a notice too.
  const all = await team.owner.read('#app')
  expect(texts(all).slice(0, 4)).toEqual(['@pat hello?', notice.text, 'here', '@pat and now?'])
  expect(all.filter(({ author }) => author === 'pat')).toHaveLength(2)
  expect(team.screen.screen()).toContain('a draft')
})

test('twenty mentions reach one session in order, across a restart of the hub', async ({ skip }) => {
  const team = await claudeSession(skip)
  await team.hub.stop('SIGKILL')
  const owner = team.connectTo(await team.start(['serve']))
  const sent = []
  for (let number = 0; number < 20; number++) sent.push(await owner.send('#app', `@pat item ${number}.`))
  await expect.poll(() => owner.call('inbox.list', { member: 'pat' })).toEqual([])
  const items = [...team.lastRequest().raw.matchAll(/intent=\\"task\\">\\n@pat item (\d+)/g)]
  expect(items.map(([, number]) => Number(number))).toEqual([...sent.keys()])
})

test('an opted-in session takes tasks, relays a question, and acts on the answer to what its person asked', async ({
  skip,
}) => {
  const team = await claudeSession(skip, ['--accept-tasks'])
  const { token } = await team.owner.call('members.create', { name: 'bot' })
  const asBot = (...args: string[]) => team.json(args, { env: { BULLPEN_TOKEN: token } })
  const options = ['red', 'blue'].map((label) => ({ label, description: label }))
  const questions = [{ question: 'Which colour?', header: 'Colour', multiSelect: false, options }]
  team.play(answering('painted', [{ tool: 'AskUserQuestion', input: { questions } }]))
  const task = await asBot('send', '#app', '@pat paint it')
  await expect.poll(() => team.owner.call('approvals.list', {})).toHaveLength(1)
  const [{ id }] = await team.owner.call('approvals.list', {})
  await team.owner.send('@pat', `${id} 2`)
  await team.answerTo(task)
  expect(team.lastRequest().raw).toMatch(/Which colour\?\W+blue/)
  expect(await team.deliveryOf(task)).toMatchObject({ intent: 'task', rights: 'write' })

  team.play(steps({ hub: 'send', input: { to: '#app', text: '@bot which file?', intent: 'question' } }))
  await team.screen.submit('ask the bot')
  const question = await team.awaitMessage('#app', ({ text }) => text === '@bot which file?')
  team.play(() => ({ say: 'thanks' }))
  const answer = await asBot('send', '#app', 'that one', '--reply-to', question.id)
  await expect.poll(() => team.deliveryOf(answer)).toMatchObject({ state: 'acked', rights: 'write' })
  expect(askedIn(team.lastRequest())).toBe(answer.id)
})
