// What reaches the sample team from outside, and what it hands over besides words.
import { createECDH, randomBytes, randomUUID } from 'node:crypto'
import { BridgeOutbox, Bridges } from '../../src/hub/features/bridges/gateway-api.ts'
import { type Member, type SampleHub, until } from './machine.ts'

/** A schedule that has fired once. */
export async function addSchedule({ hub, clock }: SampleHub, { call }: Member) {
  clock.nowMs -= 60_000
  await call('schedules.add', { when: '0 9 * * *', timeZone: 'UTC', send: { to: '#team', text: 'Good morning.' } })
  clock.nowMs += 60_000
  await hub.sweep()
}

/** A file on an edited message, a deleted message, a draft and a phone. */
export async function addBelongings(alice: Member) {
  const { call } = alice
  const [upload, content] = [randomUUID(), Buffer.from('total: 12.50\n')]
  await call('attachments.upload', { upload, part: 0, base64: content.toString('base64') })
  const file = await call('attachments.finish', { upload, name: 'receipt.txt', bytes: content.length })
  const { id } = await alice.send('#team', 'The recipt', { attachments: [file.id] })
  await call('messages.edit', { id, text: 'The receipt' })
  await call('messages.delete', { id: (await alice.send('#team', 'A slip')).id })
  await call('drafts.set', { drafts: { '#team': 'Half a thought' } })
  await call('visits.mark', {})
  await call('push.key', {})
  const keys = {
    p256dh: createECDH('prime256v1').generateKeys('base64url'),
    auth: randomBytes(16).toString('base64url'),
  }
  await call('push.subscribe', { endpoint: 'https://push.example.com/sample', keys })
  return file.id
}

/** A comment on the change that waits to be merged, and a file of it that has been viewed. */
export async function reviewChange({ call }: Member) {
  const [{ id: ref }] = (await call('changes.list', {})).filter(({ state }) => state === 'ready')
  const { files, patchId } = await call('changes.diff', { ref })
  const [{ path, version }] = files
  await call('changes.viewed', { ref, path, version })
  await call('comments.draft', { ref, patchId, text: 'Is one line enough?', place: { path, line: 1 } })
}

/** No gateway runs here, so this gives the answers that one would. A message stays in the outbox. */
export async function addBridge({ hub }: SampleHub, alice: Member) {
  const { call } = alice
  const [service, bridges] = ['telegram' as const, hub.gatewayApi(Bridges)]
  const added = call('bridges.add', { service, token: 'sample-token' })
  await bridges.setHealth(await until('the bridge', async () => (await bridges.list())[0]), { bot: 'sample_bot' })
  await added
  await bridges.redeem(service, (await call('bridges.code', { service })).code, '1001', '1001')
  const linked = call('bridges.link', { service, conversation: '#team', chat: '-1002' })
  const route = await until('the link', async () => (await bridges.routes(service))[0])
  await bridges.confirm(route, { chat: '-1002', title: 'The team' })
  await linked
  const id = await bridges.postOutside(route, '7', 'Hello from outside', null)
  await bridges.noteTaken(route, id, { remote_id: '7', remote_thread: null, edited: null })
  await alice.send('#team', 'Hello, whoever is out there.')
  await hub.gatewayApi(BridgeOutbox).fill(service)
}
