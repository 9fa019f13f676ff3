import { existsSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { backlogStory, createShop } from '../../src/demo/story-backlog.ts'
import { PNG, systemProgram, writeFiles } from '../support/files.ts'
import { blocksOf, commandsOf, GUIDES, PAGES } from '../support/manual.ts'
import { invitationIn, readerAt, startsWith } from '../support/reader.ts'
import { decision, handoff } from '../support/repository.ts'
import { startReceiver } from '../support/supervised.ts'
import { freshMachine } from '../support/team.ts'

// Every line of the manual's shell blocks is given to a shell, on one machine with real harnesses, and has to succeed.
// The guides have a test of their own.

/** The lines that are only parsed, by how they start. */
const NOT_RUN = {
  'npm start': 'It installs from the registry, as test/install does.',
  'npm run demo': 'It makes a machine of its own. milestones.test.ts plays it.',
  'bullpen claude': 'It needs a terminal, which terminals.test.ts gives it.',
  'bullpen codex': 'The same.',
  'export BULLPEN_ALLOWED_HOSTS': 'It is for the lines that follow it.',
  'bullpen serve --host': 'It listens beyond loopback.',
  'bullpen runner --name': 'It is for another machine. machines.test.ts has one.',
  'bullpen spawn trainer --on': 'The same.',
  'export BULLPEN_DATABASE_URL': 'It needs a database server. test/postgres moves a team to one.',
  'bullpen import': 'The same.',
  'bullpen doctor --live': 'It needs a model that can pass its trials. accounts.test.ts has one.',
  'bullpen bridge': 'It needs a chat service. bridges.test.ts has stand-ins.',
  'bullpen web --phone': 'It needs an HTTPS address, which phone.test.ts gives it.',
  'bullpen service': 'It needs a service manager. service.test.ts has stand-ins.',
  'bullpen milestone status --wait': 'It lasts as long as the milestone.',
}

/** Pages that are not listed come between these, in any order. The last ones stop the team, and then delete it. */
const FIRST = ['README.md', 'docs/agents.md', 'docs/experts.md', 'docs/handoffs.md']
const LAST = [
  'docs/standing-team.md',
  'docs/supervision.md',
  'docs/forges.md',
  'docs/operations.md',
  'docs/maintenance.md',
]

const IDS = /\b(?:m|t|task)\d+\b/g

/** A machine with the project of the demo in ~/src/app, whose owner is the manual's alice. */
async function reader() {
  const machine = await freshMachine({ BULLPEN_LOCAL_POLL_SECONDS: '0.5' })
  const receiver = await startReceiver()
  const cwd = join(machine.env.HOME, 'src', 'app')
  await createShop(cwd, machine.env)
  const story = backlogStory(async () => {})
  machine.script((request) => {
    if (request.agent?.includes('supervisor')) return { json: decision() }
    return /^app-worker$/.test(request.agent) ? { json: handoff() } : story(request)
  })
  const { url } = await machine.json(['up'], { cwd })
  const owner = machine.owner(url)
  const meanings = new Map([
    ['http://127.0.0.1:7667', url],
    ['https://hub.example.com', url],
    ['https://ci.example.com', receiver.url],
    ['alice', (await owner.call('members.list', {})).find(({ role }) => role === 'owner').name],
  ])
  const { env, type } = readerAt({ ...machine, env: { ...machine.env, TOKEN: owner.token } }, cwd, meanings)
  return { ...machine, owner, cwd, env, type, receiver, meanings, printed: '' }
}

/** What the text around a line takes for granted, by how the line starts. Each may give options for its shell. */
function preparations(world: Awaited<ReturnType<typeof reader>>) {
  const { owner, cwd, home, directory, receiver, meanings } = world
  const { call } = owner
  const stop = (name: string) => call('agents.stop', { name }).then(() => {})
  const site = world.repository('site')
  const elsewhere = { env: { ...world.env, BULLPEN_HOME: join(directory, 'elsewhere') } }
  async function asked(judgement: string, written: string) {
    const find = async () => (await call('approvals.list', {})).find((one) => one.judgement === judgement)
    await expect.poll(find, { timeout: 120_000, interval: 100 }).toBeDefined()
    meanings.set(written, (await find()).id)
  }
  async function endMilestone() {
    for (const { id } of (await call('milestones.list', {})).filter(({ active }) => active)) {
      await call('milestones.stop', { id })
      await expect.poll(() => call('milestones.get', { id })).toMatchObject({ active: false })
    }
  }
  return {
    'bullpen spawn ann --harness claude -m': () => stop('ann'),
    'bullpen spawn bob --harness codex -c': () => stop('bob'),
    'bullpen spawn bob --harness claude': () => stop('bob'),
    'bullpen member password': () => ({ stdin: 'a long enough password\n' }),
    'bullpen approve': () => asked('plan', 'qf2v'),
    'bullpen deny': () => asked('merge', 'mdr2'),
    'bullpen milestone start': endMilestone,
    "bullpen task add 'Write": () => call('members.create', { name: 'carol', kind: 'agent' }).then(() => {}),
    async 'bullpen notes write'() {
      writeFiles(cwd, { 'notes.md': 'Notes\n' })
      for (const version of [0, 1, 2]) await call('notes.write', { channel: '#app', text: `Draft ${version}`, version })
    },
    "bullpen send @ann 'The total": () => void writeFiles(cwd, { 'screenshot.png': PNG }),
    'bullpen message save': () => rmSync(join(cwd, 'screenshot.png')),
    'bullpen message delete': async () => void meanings.set('m43', (await owner.send('#app', 'a slip')).id),
    async 'bullpen changes show'() {
      writeFiles((await call('agents.list', {})).find(({ name }) => name === 'dora').cwd, { 'work.txt': 'work\n' })
    },
    'bullpen changes review': () => ({ env: { ...world.env, EDITOR: 'true' } }),
    'bullpen webhook add ops': () => ({ stdin: `${receiver.url}\n` }),
    async 'bullpen start --all'() {
      await expect.poll(async () => (await call('runs.list', {})).filter(({ active }) => active)).toEqual([])
      await Promise.all([stop('ann'), stop('bob')])
      writeFiles(home, { 'agents.yaml': blocksOf('docs/standing-team.md', 'yaml')[0] })
    },
    'bullpen init': () => ({ cwd: site }),
    'bullpen login': () => ({ ...elsewhere, stdin: invitationIn(world.printed) }),
    'bullpen whoami': () => elsewhere,
    'bullpen logout': () => elsewhere,
  }
}

test("the manual's examples run", { timeout: 600_000 }, async ({ skip }) => {
  systemProgram('curl', skip)
  const world = await reader()
  const { type, meanings } = world
  const before = preparations(world)
  const pages = [...FIRST, ...PAGES.filter((page) => ![...FIRST, ...LAST, ...GUIDES].includes(page)), ...LAST]
  const lines = pages.flatMap((page) => commandsOf(page).map((line) => ({ page, line })))
  const stale = Object.keys({ ...NOT_RUN, ...before }).filter(
    (start) => !lines.some(({ line }) => line.startsWith(start)),
  )
  expect(stale).toEqual([])

  for (const { page, line } of lines) {
    if (Object.keys(NOT_RUN).some(startsWith(line))) continue
    const options = await before[Object.keys(before).find(startsWith(line))]?.()
    const { code, stdout, stderr } = await type(line, options)
    expect.soft(code, `${page}: ${line}\n${stdout}${stderr}`).toBe(0)
    // curl succeeds whatever the status.
    expect.soft(stdout, `${page}: ${line}`).not.toContain('{"error"')
    world.printed = stdout
    // A comment such as "m12 in t11" names the ids that its command prints.
    const [, comment = ''] = line.split(/ +# /)
    for (const [at, id] of (comment.match(IDS) ?? []).entries()) meanings.set(id, stdout.match(IDS)[at])
  }
  // The last line was the purge.
  expect(existsSync(world.home) ? readdirSync(world.home) : []).toEqual([])
})
