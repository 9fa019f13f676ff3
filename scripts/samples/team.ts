// Gives the sample team its past, through the public operations alone. Everyone in it is made up.
import { Outbox } from '../../src/hub/features/webhooks/gateway-api.ts'
import { addSampleWork } from '../../test/support/sample-work.ts'
import { awaitRequest, type Member, type SampleHub, until } from './machine.ts'

export const PROJECT_FILES = {
  'state.txt': 'bad\n',
  'BACKLOG.md': '# v1\n\n## 1. Add discounts\n\nIn whole cents.\n\n## 2. Print a receipt\n\nDepends on #1.\n',
}

export async function addPeople(team: SampleHub, alice: Member, cwd: string) {
  const { call } = alice
  await call('agents.spawn', { name: 'ann', harness: 'claude', cwd, tags: ['api'], env: { PORT: '4001' } })
  const { maya } = await addSampleWork(alice.client, (token) => team.as(token).client, '#app')
  await call('members.rename', { name: 'maya', to: 'maja' })
  await maya.call('members.away', { text: 'At lunch' })
  await maya.call('tags.subscribe', { tag: 'money' })
  await alice.send('#app', 'Which currencies do we take?', { intent: 'question', tags: ['money'] })
  await alice.send('@maja', 'Où est 東京? 🚀', { action: 'Answer today', idempotencyKey: 'sample' })
  const [read] = await alice.read('#design')
  await call('conversations.mark', { in: '#design', through: read.createdAt })
  await call('notes.write', { channel: '#app', text: 'Staging is on port 8000.', version: 0 })
  await call('notes.write', { channel: '#app', text: 'Staging is on port 8080.', version: 1 })
  await call('invites.create', { name: 'dave' })
}

/** An agent on the runner, with a preference, notes, and a handoff behind it. */
export async function teachAnn(alice: Member) {
  const { call } = alice
  await call('messages.wait', { id: (await alice.send('#app', '@ann always use pnpm')).id })
  const note = { agent: 'ann', path: 'project/tests.md', description: 'How to run the API tests' }
  await call('memory.write', { ...note, text: 'They need `make db` first.' })
  await call('memory.write', { ...note, text: 'The slow ones need `make seed`.' })
  const { id } = await call('handoffs.request', { name: 'ann' })
  await until('the handoff', async () => (await call('handoffs.get', { id })).state === 'claimed')
  await until('ann to rest', async () => (await call('inbox.list', { member: 'ann' })).length === 0)
}

/** Leaves an escalation open, and a delivery held. */
export async function exhaustBudget(alice: Member) {
  await alice.call('budgets.set', { limits: { tokens: 50 }, agent: 'ann', period: 'total' })
  await alice.call('messages.wait', { id: (await alice.send('#app', '@ann this uses up your budget')).id })
  await until('the budget to run out', async () => (await alice.call('escalations.list', {})).length)
  await alice.send('#app', '@ann and this has to wait')
}

/** An agent with a host of its own, which has been given a rule and has a finding against it. */
export async function superviseBob(team: SampleHub, alice: Member, root: string) {
  await alice.call('members.create', { name: 'bob', kind: 'agent' })
  const { id: hostId } = await alice.call('hosts.register', { name: 'desk' })
  const { call } = team.as((await alice.call('hosts.take', { hostId, member: 'bob' })).token)
  await call('supervision.enrol', { project: { name: 'app', root }, account: 'sample', mode: 'rules' })
  await alice.send('#app', '@bob mend the build')
  const { turn, deliveries } = await call('turns.claim', {})
  const turnId = turn.id
  await call('turns.seen', { turnId, deliveryIds: deliveries.map(({ id }) => id) })
  const asked = await call('approvals.request', { key: 'make', tool: 'Bash', summary: 'make', detail: 'make' })
  await alice.call('approvals.answer', { id: asked.id, allow: true, always: true })
  await alice.call('grants.add', { root, grant: { kind: 'port', value: '5432' } })
  await call('supervision.report', { key: 'loop', turnId, source: 'cycle', verdict: 'correction', text: 'It loops.' })
  await call('turns.finish', { turnId, outcome: { kind: 'interrupted' } })
}

/** A run that has used up its turns, and a milestone whose first pull request waits for a person. */
export async function leaveWorkUnfinished(alice: Member, cwd: string) {
  const { call } = alice
  await call('milestones.start', { name: 'v1', cwd, harness: 'claude', reviewerHarness: 'claude' })
  await call('approvals.answer', { id: (await awaitRequest(alice, 'plan')).id, allow: true })
  await awaitRequest(alice, 'merge')
  const goal = { goal: 'Make the state good', checks: ['grep -q good state.txt'], maxTurns: 1 }
  const { id } = await call('runs.start', { ...goal, cwd, harness: 'claude' })
  await until('the run to block', async () => !(await call('runs.get', { id })).active)
}

/** No sender runs here, so the event stays in the outbox. */
export async function queueWebhook(team: SampleHub, alice: Member) {
  await alice.call('webhooks.add', { name: 'ops', url: 'https://example.com/hook', events: ['message.posted'] })
  await alice.send('#team', 'This is the last message.')
  await team.hub.gatewayApi(Outbox).fill()
}
