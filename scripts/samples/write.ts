import { execFileSync } from 'node:child_process'
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { Shell } from '../../src/cli/shell/shell.ts'
import { exportTo } from '../../src/cli/store/transfer.ts'
import { homePaths, prepareHome } from '../../src/config/home.ts'
import { setTrust } from '../../src/config/trust.ts'
import { Repository } from '../../src/memory/repository.ts'
import { writeFiles } from '../../test/support/files.ts'
import { repositoryAt } from '../../test/support/repository.ts'
import { type Member, openHub, ROOT, startRunner } from './machine.ts'
import { addBelongings, addBridge, addSchedule, reviewChange } from './reach.ts'
import { readSettings, SETTINGS_FILES } from './settings.ts'
import {
  addPeople,
  exhaustBudget,
  leaveWorkUnfinished,
  PROJECT_FILES,
  queueWebhook,
  superviseBob,
  teachAnn,
} from './team.ts'

const LISTS = [
  ...['agents', 'approvals', 'budgets', 'channels', 'conversations', 'decisions', 'escalations', 'inbox', 'members'],
  ...['milestones', 'rules', 'runners', 'runs', 'tags', 'tasks', 'watches', 'webhooks'],
  ...['bridges', 'drafts', 'schedules'],
]
const CALLS = [
  ...LISTS.map((noun) => [`${noun}.list`, {}]),
  ...['#team', '#alerts', '#app', '#design', '#app-issue-1', '@maja'].map((name) => [
    'messages.list',
    { in: name, peek: true },
  ]),
  ['messages.unread', {}],
  ['messages.search', { query: '東京' }],
  ['members.profiles', { name: 'maja' }],
  ['threads.list', { in: '#design' }],
  ['decisions.why', { query: 'money' }],
  ['experts.list', { tag: 'money' }],
  ['notes.history', { channel: '#app' }],
  ['notes.read', { channel: '#app', version: 1 }],
  ['approvals.list', { closed: true }],
  ['inbox.list', { member: 'ann' }],
  ['conversations.mark', { in: '#design' }],
  ['activity.list', { agent: 'ann' }],
  ['supervision.findings', {}],
  ['memory.preferences', {}],
  ['usage.query', { by: ['agent', 'run'] }],
  ['milestones.get', { id: 'v1' }],
]
const MEMORY_CALLS = [
  ['memory.log', { agent: 'ann' }],
  ['memory.read', { agent: 'ann', path: 'project/tests.md' }],
  ['memory.read', { agent: 'ann', path: 'system/operator-profile.md' }],
]

export async function writeSamples(directory: string) {
  // The git settings of whoever runs this would put their name on the commits.
  for (const name of Object.keys(process.env)) if (name.startsWith('GIT_')) delete process.env[name]
  Object.assign(process.env, { HOME: ROOT, XDG_CONFIG_HOME: ROOT, GIT_CONFIG_NOSYSTEM: '1' })
  // This fails if the directory is there, so that nothing of anyone else's is removed below.
  mkdirSync(ROOT, { mode: 0o700 })
  try {
    const home = homePaths({ HOME: ROOT })
    const { token, memory, annId, file } = await live(home.store)
    const out = (name: string) => join(directory, name)
    writeFileSync(out('store.db.gz'), gzipSync(readFileSync(home.store), { level: 9 }))
    await exportTo(new Shell({ HOME: ROOT }, false, []), out('backup.jsonl.gz'), { force: true, memories: true })
    await new Repository(join(home.agentHomes, annId, 'memory')).bundle(out('memory.bundle'))
    execFileSync('git', ['bundle', 'create', '--quiet', out('project.bundle'), '--all'], { cwd: join(ROOT, 'app') })

    const files = writeFiles(join(ROOT, 'settings'), SETTINGS_FILES)
    setTrust(homePaths({ BULLPEN_HOME: join(files, 'home') }), join(files, 'app'), true)
    rmSync(out('settings'), { recursive: true, force: true })
    writeFiles(out('settings'), SETTINGS_FILES)
    copyFileSync(join(files, 'home/trusted.json'), out('settings/home/trusted.json'))

    const team = await openHub(home.store)
    const store = await record(team.as(token), [...CALLS, ['attachments.read', { id: file }]]).finally(team.close)
    const recorded = { token, annId, store, memory, settings: readSettings(files) }
    writeFileSync(out('recorded.json.gz'), gzipSync(JSON.stringify(recorded, null, 1), { level: 9 }))
  } finally {
    rmSync(ROOT, { recursive: true, force: true })
  }
}

/** Lets a team work for a while, and shuts it down. */
async function live(store: string) {
  prepareHome(homePaths({ HOME: ROOT }))
  writeFiles(ROOT, { '.gitconfig': '[user]\nname = Alice\nemail = alice@example.com\n' })
  const { root } = repositoryAt(join(ROOT, 'app'), PROJECT_FILES)
  const team = await openHub(store)
  const token = await team.hub.localCredential({ role: 'owner', name: 'alice', token: undefined })
  const alice = team.as(token)
  await addSchedule(team, alice)
  const runner = await startRunner(team, ROOT)
  try {
    await addPeople(team, alice, root)
    await teachAnn(alice)
    await exhaustBudget(alice)
    await superviseBob(team, alice, root)
    await leaveWorkUnfinished(alice, root)
    await reviewChange(alice)
    const file = await addBelongings(alice)
    await addBridge(team, alice)
    await queueWebhook(team, alice)
    const annId = (await alice.call('agents.list', {})).find(({ name }) => name === 'ann').id
    return { token, annId, file, memory: await record(alice, MEMORY_CALLS) }
  } finally {
    await runner.stop()
    await team.close()
  }
}

async function record({ call }: Member, calls) {
  const answers = []
  for (const [name, input] of calls) answers.push({ name, input, output: await call(name, input) })
  return answers
}
