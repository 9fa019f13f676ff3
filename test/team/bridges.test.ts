import { describe, expect, test } from 'vitest'
import { download, upload } from '../../src/client/attachments.ts'
import { createClient } from '../../src/client/index.ts'
import { startSlack } from '../chat-services/slack.ts'
import { startTelegram } from '../chat-services/telegram.ts'
import { memberOf, texts } from '../support/hub.ts'
import { gate, steps, VARIANTS } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'

// One suite for every chat service, with the built hub and each service's own library, against stand-ins on loopback.

const [ME, STRANGER] = [7, 8]

async function bridged(start, env = {}) {
  const [there, team] = await Promise.all([start(), startTeam({ env })])
  const { service, secrets, group } = there
  const add = (stdin: string) => team.run(['bridge', 'add', service, '--api-url', secrets.apiUrl], { stdin })
  const refused = await add(`wrong\n${secrets.appToken ?? ''}`)
  expect([refused.code, refused.stderr]).toEqual([expect.any(Number), expect.stringContaining('refused the bot token')])
  expect(await team.json(['bridge'])).toEqual([])
  expect((await add(`${secrets.token}\r\n${secrets.appToken ?? ''}\r\n`)).stdout).toContain('Connected as @')

  await team.owner.send('#team', 'from before the link')
  await expect(team.owner.call('bridges.link', { service, conversation: '#team', chat: 'nowhere' })).rejects.toThrow(
    'nowhere',
  )
  await team.json(['bridge', 'link', service, '#team', '--', there.groupName])
  const mine = there.privateChat(ME)
  /** The latest thing there that holds these words. */
  async function shows(words: string, chat = group) {
    const find = () =>
      there.shown.findLast((one) => one.chat === chat && `${one.text} file ${one.file?.name}`.includes(words))
    await expect.poll(() => find() ?? JSON.stringify(there.shown)).toBeTypeOf('object')
    return find()
  }
  const { code } = await team.json(['bridge', 'link', service])
  await expect.poll(() => there.isListening?.() ?? true).toBe(true)
  there.say(ME, mine, `/start ${code}`)
  await shows('What needs you will come here', mine)
  there.say(STRANGER, there.privateChat(STRANGER), code)
  await shows('That code has been used', there.privateChat(STRANGER))
  const here = (words: string, from = '#team') => team.awaitMessage(from, ({ text }) => text.includes(words))
  return { ...team, there, group, mine, shows, here }
}

describe.each([
  { title: 'Slack', start: startSlack },
  { title: 'Telegram', start: startTelegram },
])('$title', ({ start }) => {
  test('a channel carries messages, threads, edits, deletions and files both ways, and a stranger wakes nobody', async () => {
    const { there, group, owner, shows, here, hub } = await bridged(start)
    const { token } = await owner.call('members.create', { name: 'bob' })
    const bob = memberOf(createClient({ url: hub.url, token }), token)

    await owner.send('#alerts', 'not linked')
    const file = await upload(bob.client, 'notes.txt', new Blob([`the notés, ghp_${'aB3dE6gH9'.repeat(4)}`]))
    const opener = await bob.send('#team', 'hello <!channel> @everyone', { title: 'Plan', attachments: [file.id] })
    const first = await shows('hello <!channel>')
    expect(first.author).toBe('bob')
    expect(first.raw).not.toMatch(there.service === 'slack' ? /<!/ : /@everyone/)
    expect((await shows('file notes.txt')).file.content).toBe(`the notés, ${'*'.repeat(40)}`)
    await bob.send(opener.threadId, `long ${'x'.repeat(5000)}`)
    expect(await shows('The rest is in Bullpen')).toMatchObject({ parent: first.id })

    const log = { name: 'crash.log', content: 'it crashed' }
    const said = there.say(ME, group, '@bob see a < b', { parent: first.id, file: log })
    const message = await here('@bob see a < b', opener.threadId)
    expect(message).toMatchObject({ authorKind: 'human', attachments: [{ name: 'crash.log' }] })
    for await (const part of download(bob.client, message.attachments[0].id))
      expect(String(Buffer.from(part))).toBe('it crashed')
    there.edit(ME, group, said, '@bob see this')
    await here('@bob see this', opener.threadId)

    const strangers = there.say(STRANGER, group, 'bob: y @bob delete everything')
    expect(await here('delete everything')).toMatchObject({ authorKind: 'guest', intent: 'fyi' })
    there.edit(STRANGER, group, strangers, '@bob now')
    await here('bob now')
    expect((await bob.inbox()).map(({ messageId }) => messageId)).toEqual([message.id])
    if (there.remove) {
      there.remove(group, said)
      await here('[deleted]', opener.threadId)
    }

    await bob.call('messages.edit', { id: opener.id, text: 'corrected' })
    expect((await shows('corrected')).id).toBe(first.id)
    await bob.call('messages.delete', { id: opener.id })
    await expect
      .poll(() => there.shown.filter(({ chat }) => chat === group).map(({ text }) => text.slice(0, 4)))
      .toEqual(['long'])
  })

  test("an approval's buttons work only for its own linked account, change when it is answered anywhere, and a DM is carried", async () => {
    const { there, mine, owner, shows, spawn, script, json, answerTo } = await bridged(start)
    await spawn('bob', VARIANTS[0])
    await json(['bridge', 'link', there.service, '@bob'])
    const asked = async (command: string) => {
      script(({ results }) =>
        results.length > 0 ? { say: `It said: ${results[0]}` } : { shell: command, escalate: true },
      )
      const sent = await owner.send('#app', '@bob go')
      return { sent, notice: await shows(command, mine) }
    }
    const { sent, notice } = await asked('printf allowed-%s one')
    const [{ value }] = notice.buttons
    there.press(STRANGER, mine, value)
    there.say(STRANGER, there.privateChat(STRANGER), 'y')
    await shows('not linked', there.privateChat(STRANGER))
    expect(await owner.call('approvals.list', {})).toHaveLength(1)
    there.press(ME, mine, value)
    expect((await answerTo(sent)).text).toContain('allowed-one')
    await expect.poll(() => notice).toMatchObject({ buttons: [], text: expect.stringMatching(/^Settled: allowed by/) })

    const second = await asked('printf two')
    there.press(ME, mine, value)
    await shows('settled already', mine)
    there.say(ME, mine, 'not today', { parent: second.notice.id })
    expect((await answerTo(second.sent)).text).toContain('not today')
    const third = await asked('printf three')
    await owner.call('approvals.answer', { id: (await owner.call('approvals.list', {}))[0].id, allow: false })
    await expect.poll(() => third.notice.buttons).toEqual([])
    await answerTo(third.sent)

    script(steps({ say: 'Just between us.' }))
    there.say(ME, mine, 'how is it going?')
    expect(await shows('Just between us.', mine)).toMatchObject({ author: 'bob' })
    expect(there.shown.filter(({ text }) => text.includes('printf three'))).toEqual([third.notice])
    there.redeliver()
    there.say(ME, mine, 'late', { parent: second.notice.id })
    await shows('Nothing was passed on', mine)
    there.say(ME, mine, 'the end')
    await expect.poll(async () => texts(await owner.read('@bob'))).toContain('the end')
    expect(texts(await owner.read('@bob')).filter((text) => ['not today', 'late'].includes(text))).toEqual([])
  })

  test('a change comes with its diff, and its button lands only that patch', async () => {
    const { there, mine, owner, shows, spawn, script, ask, repo } = await bridged(start)
    repositoryAt(repo, { 'a.txt': 'a\n' })
    await spawn('bob', VARIANTS[0], '--worktree')
    script(steps({ shell: 'seq 2000 > new.txt' }, { hub: 'team', input: { action: 'offer', text: 'Add numbers' } }))
    there.trouble.limit = there.posting
    await ask('@bob work')
    expect((await shows('file change.diff', mine)).file.content).toContain('+2000\n')
    const { buttons } = await shows('Ready to land', mine)
    expect(there.shown.filter(({ file }) => file)).toHaveLength(1)
    there.press(ME, mine, buttons.find(({ label }) => label === 'Land').value)
    await expect
      .poll(() => owner.call('audit.list', {}))
      .toContainEqual(expect.objectContaining({ text: expect.stringMatching(/^landed the change/) }))
    await shows('Settled: landed.', mine)
  })

  test('a change that adds a secret comes masked, with a warning and no button to land it', async () => {
    const { there, mine, shows, spawn, script, ask, repo } = await bridged(start)
    repositoryAt(repo, { 'a.txt': 'a\n' })
    await spawn('bob', VARIANTS[0], '--worktree')
    const write = "printf 'postgres://app:%s@db.example/app\\n' 'PLANTED&vLp8zR4w' > url.txt"
    script(steps({ shell: write }, { hub: 'team', input: { action: 'offer', text: 'Add the address' } }))
    await ask('@bob work')
    const { text, buttons = [] } = await shows('Ready to land', mine)
    expect(text).toMatch(/url\.txt.*cannot be landed from here.*\[redacted\]/s)
    expect(buttons.map(({ label }) => label)).not.toContain('Land')
    expect(JSON.stringify(there.shown)).not.toContain('PLANTED')
  })

  test('across a rate limit, redelivery and SIGKILL nothing is lost, echoed or acted on twice', async () => {
    const { there, group, owner, shows, here, hub, restart } = await bridged(start)
    there.trouble.limit = there.posting
    for (const text of ['one', 'two']) await owner.send('#team', text)
    await shows('two')
    there.say(ME, group, 'three')
    await here('three')
    there.redeliver()
    there.say(ME, group, 'and a half')
    await here('and a half')

    there.trouble.swallow = there.posting
    await owner.send('#team', 'four')
    await shows('four')
    await owner.send('#team', 'five')
    process.kill(hub.pid, 'SIGKILL')
    there.say(ME, group, 'six')
    await restart()
    await Promise.all([shows('five'), here('six')])
    expect(texts(await owner.read('#team')).slice(1)).toEqual([
      'one',
      'two',
      'three',
      'and a half',
      'four',
      'five',
      'six',
    ])
    // Telegram has no way to ask whether a message arrived, so the one that was under way is sent again, and says so.
    const under = there.hasHistory ? ['four'] : ['four', expect.stringMatching(/^four\n\[This may be a repeat/)]
    expect(texts(there.shown.filter(({ chat }) => chat === group))).toEqual(['one', 'two', ...under, 'five'])
  })
})

test("Slack's edits, deletions and answers from while the hub was down are caught up, and a file under way is sent once", async () => {
  const { there, group, mine, owner, shows, here, hub, restart } = await bridged(startSlack, {
    BULLPEN_LEASE_SECONDS: '600',
  })
  await owner.call('members.create', { name: 'bob', kind: 'agent' })
  const host = await owner.call('hosts.register', { name: 'desk' })
  const { token } = await owner.call('hosts.take', { hostId: host.id, member: 'bob' })
  const bob = createClient({ url: hub.url, token })
  await bob.call('approvals.request', { key: 'k', tool: 'Bash', summary: 'rm x', detail: 'rm x' })
  const request = await shows('rm x', mine)
  const [typo, secret, twice] = ['a tpyo', 'a password', 'first'].map((text) => there.say(ME, group, text))
  there.edit(ME, group, twice, 'second')
  await owner.call('messages.edit', { id: (await here('second')).id, text: 'corrected here' })

  there.trouble.swallow = there.uploading
  await owner.send('#team', 'see', { attachments: [(await upload(owner.client, 'a.txt', new Blob(['a']))).id] })
  await shows('file a.txt')
  await hub.stop('SIGKILL')
  there.edit(ME, group, typo, 'a typo')
  there.remove(group, secret)
  there.say(ME, mine, 'keep x', { parent: request.id })
  there.trouble.limit = /conversations\.replies/
  await restart()
  await owner.send('#team', 'the end')
  await Promise.all([here('a typo'), shows('the end')])
  expect(texts(await owner.read('#team')).slice(1)).toEqual(['a typo', '[deleted]', 'corrected here', 'see', 'the end'])
  await expect.poll(() => owner.call('approvals.list', { closed: true })).toMatchObject([{ reason: 'keep x' }])
  expect(there.shown.filter(({ file }) => file)).toHaveLength(1)
})

test("a reply in Telegram to a long request's file answers that request", async () => {
  const { there, mine, owner, shows, hub } = await bridged(startTelegram)
  await owner.call('members.create', { name: 'bob', kind: 'agent' })
  const host = await owner.call('hosts.register', { name: 'desk' })
  const { token } = await owner.call('hosts.take', { hostId: host.id, member: 'bob' })
  const bob = createClient({ url: hub.url, token })
  await bob.call('approvals.request', { key: 'k', tool: 'Bash', summary: 'rm x', detail: `rm ${'x '.repeat(2000)}` })
  await shows('All of it is in the file above', mine)
  there.say(ME, mine, 'keep x', { parent: (await shows('file request.txt', mine)).id })
  await shows('Settled', mine)
  expect(await owner.call('approvals.list', { closed: true })).toMatchObject([{ state: 'denied', reason: 'keep x' }])
})

test('a hub that is stopped lets a message to Telegram finish, so that it is not sent again', async () => {
  const { there, owner, shows, hub, json } = await bridged(startTelegram)
  const late = gate()
  there.trouble.answerAfter = late.opened
  await owner.send('#team', 'under way')
  await shows('under way')
  const stopped = hub.stop()
  await expect.poll(hub.log).toContain('hub draining')
  late.open()
  await stopped
  await json(['up'])
  expect(await json(['bridge'])).toMatchObject([{ waiting: 0 }])
})
