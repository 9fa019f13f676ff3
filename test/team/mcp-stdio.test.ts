import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { expect, onTestFinished, test } from 'vitest'
import { MAIN } from '../support/command.ts'
import { freshMachine, startTeam } from '../support/team.ts'

async function mcpClient({ env, repo }, flags = [], extraEnv = {}) {
  const client = new Client({ name: 'test', version: '1' })
  const notifications = []
  client.fallbackNotificationHandler = async (notification) => void notifications.push(notification)
  const args = [MAIN, 'mcp', ...flags]
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: repo, env: { ...env, ...extraEnv } }),
  )
  onTestFinished(() => client.close())
  const use = async (name: string, input = {}) => (await client.callTool({ name, arguments: input })).content[0].text
  return { client, use, notifications }
}

test('a client picks a name, or adopts a dormant agent once that is confirmed, but never a person', async () => {
  const team = await startTeam()
  const { me } = await team.owner.call('hub.info', {})
  await team.owner.call('members.create', { name: 'old' })
  await team.owner.send('#team', '@old this waited for you')
  const { client, use } = await mcpClient(team)
  expect(client.getServerCapabilities().experimental).toBeUndefined()

  expect(await use('send', { to: '#team', text: 'hi' })).toContain('not on the team')
  expect(await use('join')).toContain('adopt one of: old')
  expect(await use('join', { name: 'no spaces' })).toContain('valid IRC nick')
  expect(await use('join', { name: me.name, adopt: true })).toContain('belongs to a human')
  expect(await use('join', { name: 'old' })).toContain('Ask the user')
  expect(await use('join', { name: 'old', adopt: true })).toContain('You are @old')
  expect(await use('inbox')).toContain('this waited for you')

  await use('join', { leave: true })
  await use('join', { name: 'fresh' })
  await use('send', { to: '#team', text: 'hello' })
  expect((await team.owner.read('#team')).at(-1)).toMatchObject({ author: 'fresh', text: 'hello' })
})

test('it serves before there is a hub, and joins once there is one', async () => {
  const machine = await freshMachine()
  const { use } = await mcpClient(machine)
  expect(await use('join', { name: 'early' })).toContain('No hub is running')
  await machine.start(['serve'])
  expect(await use('join', { name: 'early' })).toContain('You are @early')
})

test("a harness started from an agent's shell gets no tools and no name", async () => {
  const team = await startTeam()
  const { client, use } = await mcpClient(team, ['--harness', 'claude'], { BULLPEN_SESSION: 'mark' })
  expect((await client.listTools()).tools).toEqual([])
  expect(await use('join', { name: 'child' })).toContain('cannot join')
})

test('channel notifications carry deliveries and the comings and goings of others', async () => {
  const team = await startTeam()
  const { owner } = team
  const { me } = await owner.call('hub.info', {})
  const { token } = await owner.call('members.create', { name: 'ann' })
  const waited = await owner.send('#team', '@ann before you came')
  const { client, use, notifications } = await mcpClient(team, ['--channel-notifications'], { BULLPEN_TOKEN: token })
  expect(client.getServerCapabilities().experimental).toEqual({ 'claude/channel': {} })
  await expect.poll(() => notifications).toHaveLength(1)
  expect(notifications[0]).toMatchObject({
    method: 'notifications/claude/channel',
    params: { content: expect.stringContaining('before you came') },
  })
  expect(notifications[0].params.meta).toEqual({
    event: 'message',
    sender: me.name,
    channel: '#team',
    isDirect: 'false',
    ts: expect.stringMatching(/^\d{4}-/),
    seq: waited.id.slice(1),
    mention: 'true',
  })

  await use('channels', { action: 'join', channel: '#dev' })
  await use('send', { to: '#dev', text: 'my own words' })
  await owner.call('members.rename', { name: 'ann', to: 'anna' })
  await owner.call('channels.join', { channel: '#elsewhere' })
  await owner.call('channels.join', { channel: '#dev' })
  await owner.call('channels.leave', { channel: '#dev' })
  await owner.call('members.rename', { name: me.name, to: 'boss' })
  await owner.send('@anna', 'a word')
  await expect
    .poll(() => notifications.slice(1).map(({ params }) => params.meta))
    .toMatchObject([
      { event: 'join', sender: me.name, channel: '#dev' },
      { event: 'leave', sender: me.name, channel: '#dev' },
      { event: 'rename', sender: 'boss' },
      { event: 'message', sender: 'boss', channel: '@boss', isDirect: 'true', mention: 'false' },
    ])
  expect(await team.owner.call('inbox.list', { member: 'anna' })).toMatchObject([
    { state: 'pending' },
    { state: 'pending' },
  ])
})
