import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import irc from 'irc-framework'
import { describe, expect, onTestFinished, test } from 'vitest'
import { systemProgram, writeFiles } from '../support/files.ts'
import { connectIrc, EVERY_CAPABILITY, said } from '../support/irc.ts'
import { steps, VARIANTS } from '../support/offline.ts'
import { freshMachine, startTeam } from '../support/team.ts'
import { terminal } from '../support/terminal.ts'

const [CLAUDE, CODEX] = VARIANTS

/** The owner, signed in by password through an outside client library. */
async function ownerOnIrc({ hub, json }) {
  const { me } = await json(['status'])
  await json(['member', 'password', me.name], { stdin: 'open sesame\n' })
  const client = new irc.Client()
  const heard = []
  client.on('message', (message) => heard.push(message))
  client.connect({
    host: '127.0.0.1',
    port: hub.ircPort,
    nick: me.name,
    account: { account: me.name, password: 'open sesame' },
    auto_reconnect: false,
  })
  onTestFinished(() => client.quit())
  await once(client, 'registered')
  async function hears(pattern: RegExp) {
    await expect.poll(() => heard.map(({ message }) => message).join('\n')).toMatch(pattern)
    const found = heard.find(({ message }) => pattern.test(message))
    return { ...found, captured: pattern.exec(found.message)[1] }
  }
  return { client, hears }
}

describe.each([CLAUDE, CODEX])('$title, with irc-framework', (variant) => {
  test('a mention with pasted lines wakes it once, and its answer comes back to the channel', async () => {
    const team = await startTeam({ env: { BULLPEN_PASTE_SECONDS: '2' } })
    await team.spawn('bob', variant)
    const { client, hears } = await ownerOnIrc(team)
    team.script(() => ({ say: 'It is a null pointer.\nSee line 2.' }))
    client.say('#app', 'bob: what is this?\nTypeError at main\n  at start')
    expect(await hears(/null pointer/)).toMatchObject({
      nick: 'bob',
      target: '#app',
      tags: { bot: '', msgid: expect.any(String) },
    })
    await hears(/See line 2/)
    expect(team.requests.map(({ prompt }) => prompt)).toEqual([
      expect.stringMatching(/what is this[\s\S]*TypeError[\s\S]*at start/),
    ])
    expect(await new Promise((resolve) => client.whois('bob', resolve))).toMatchObject({
      bot: expect.any(String),
      special: ['is idle'],
    })
  })

  test('its requests are allowed, and denied with a reason', async () => {
    const team = await startTeam()
    await team.spawn('bob', variant)
    const { client, hears } = await ownerOnIrc(team)
    for (const [name, verdict] of [
      ['one', 'y ID and be quick'],
      ['two', 'n ID not that one'],
    ]) {
      team.script(() => {
        team.script(() => ({ say: `finished ${name}` }))
        return { shell: `node -e "fs.writeFileSync('${name}', '')"`, escalate: true }
      })
      client.say('bob', `make ${name}`)
      await hears(new RegExp(`writeFileSync.*${name}`))
      const [{ id }] = await team.json(['approvals'])
      await hears(new RegExp(`Approval ${id}: may I`))
      client.say('bob', verdict.replace('ID', id))
      await hears(new RegExp(`finished ${name}`))
      expect(team.requests.at(-1).raw).toContain(verdict.slice(5))
    }
    expect(['one', 'two'].map((name) => existsSync(join(team.repo, name)))).toEqual([true, false])
  })
})

test("Claude Code's question is posted with numbered options, and answered over IRC", async () => {
  const team = await startTeam()
  await team.spawn('bob', CLAUDE, '--ask-irc', '#team', '--perm-irc')
  const { client, hears } = await ownerOnIrc(team)
  const options = ['Search', 'Backups', 'Metrics'].map((label) => ({ label, description: `Add ${label}` }))
  team.script(
    steps({
      tool: 'AskUserQuestion',
      input: { questions: [{ question: 'Which extras?', header: 'Extras', options, multiSelect: true }] },
    }),
  )
  client.say('bob', 'set it up')
  expect(await hears(/3\. Metrics/)).toMatchObject({ target: '#team' })
  client.say('#team', '1,3')
  await hears(/^done$/m)
  expect(team.requests.at(-1).results[0]).toContain('Search, Metrics')
})

test('an agent overseer allows what it could do itself', async () => {
  const { spawn, script, ask, repo, json } = await startTeam()
  await spawn('lead', CODEX)
  await spawn('bob', CLAUDE, '--permissions', 'ask', '--perm-target', 'lead')
  const work = steps({ write: join(repo, 'a.txt'), content: 'x' })
  script((request) =>
    request.agent === 'lead' ? { say: `y ${/Approval (\w+)/.exec(request.prompt)[1]}` } : work(request),
  )
  await ask('@bob write it')
  expect(await json(['approvals', '--closed'])).toMatchObject([{ state: 'allowed', decidedBy: 'lead' }])
  expect(existsSync(join(repo, 'a.txt'))).toBe(true)
})

test('WeeChat, set up with the lines of `bullpen irc`, wakes a real agent and logs its answer', async ({ skip }) => {
  const program = systemProgram('weechat-headless', skip)
  const { spawn: spawnAgent, json, script, directory, env } = await startTeam()
  await spawnAgent('bob', CLAUDE)
  script(() => ({ say: 'Forty-two, naturellement é.' }))
  const { weechat, nick } = await json(['irc'])
  await json(['member', 'password', nick], { stdin: 'sesame' })

  const home = join(directory, 'weechat')
  const commands = [
    '/set logger.file.flush_delay 0',
    '/set irc.server_default.command "/msg #app bob: what is the answer?"',
    ...weechat.map((line) => line.replace('PASSWORD', 'sesame')),
  ]
  const child = spawn(program, ['--dir', home, '--plugins', 'irc,logger', '--run-command', commands.join(';')], {
    env,
    stdio: 'ignore',
  })
  onTestFinished(() => once(child.kill('SIGKILL') && child, 'exit'))
  const log = (name: string) => readFileSync(join(home, 'logs', `irc.${name}.weechatlog`), 'utf8')
  await expect.poll(() => log('bullpen.#app')).toMatch(/\tbob\tForty-two, naturellement é\./)
  expect(log('server.bullpen')).toContain('SASL authentication successful')
  expect(log('server.bullpen')).not.toContain('=!=')
})

test('irssi, set up with the lines of `bullpen irc`, signs in and posts', async ({ skip }) => {
  const team = await startTeam()
  const { irssi, nick } = await team.json(['irc'])
  await team.json(['member', 'password', nick], { stdin: 'sesame' })
  writeFiles(team.env.HOME, { '.irssi/startup': irssi.join('\n').replace('PASSWORD', 'sesame') })
  const client = terminal(team, [systemProgram('irssi', skip)], { cwd: team.repo, skip })
  await client.shows('SASL authentication succeeded')
  await client.shows('End of /MOTD')
  client.type('/msg #team hello from irssi')
  await client.shows('hello from irssi')
  client.press('Enter')
  await team.awaitMessage('#team', ({ text }) => text === 'hello from irssi')
})

test('history is whole after SIGKILL: all that anyone was shown is still there, and the nicks are free again', async () => {
  const team = await startTeam({ serve: ['--irc-guests', '--no-runner'] })
  const port = team.hub.ircPort
  const [sender, reader] = [
    await connectIrc(port, 'ann', { join: '#load' }),
    await connectIrc(port, 'bea', { join: '#load' }),
  ]
  const all = Array.from({ length: 1000 }, (_, index) => `n${index}`)
  sender.send(...all.map((text) => `PRIVMSG #load :${text}`))
  const shown = await reader.until(({ params }) => params[1] === 'n100')
  await team.hub.stop('SIGKILL')
  shown.push(...(await reader.until(() => false)))

  await team.start(['serve', '--irc-guests', '--irc-port', `${port}`])
  const history = said(
    await (await connectIrc(port, 'bea', { caps: EVERY_CAPABILITY })).say('CHATHISTORY LATEST #load * 1000'),
  )
  expect(history.length).toBeGreaterThanOrEqual(said(shown).length)
  expect(history).toEqual(all.slice(0, history.length))
  expect(history.length).toBeGreaterThan(100)
})

test('if the default IRC port is taken the hub says so and carries on; a port that was asked for is an error', async () => {
  const holder = createServer().on('error', () => {})
  holder.listen(6667, '127.0.0.1')
  onTestFinished(() => void holder.close())
  const { run, json, error } = await freshMachine({ BULLPEN_IRC_PORT: '' })
  expect(await error(['up', '--irc-port', '6667'])).toMatchObject({ code: 'conflict' })
  expect((await run(['up'])).stdout).toContain('The IRC port is taken')
  expect(await json(['up'])).toMatchObject({ ircPort: null })
  expect((await error(['irc'])).hint).toContain('--irc-port')
})
