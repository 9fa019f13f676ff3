import { randomBytes, randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { download, upload } from '../../src/client/attachments.ts'
import { PNG } from '../support/files.ts'
import { startHub } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

const put = (member, name: string, content: Buffer | string) => upload(member.client, name, new Blob([content]))
const chunks = async (store) => (await store.db.selectFrom('file_chunks').select('number').execute()).length

async function get(member, id: string) {
  const parts = []
  for await (const part of download(member.client, id)) parts.push(part)
  return Buffer.concat(parts)
}

test('a file of several parts comes back whole, is stored once, and goes with its last message', async () => {
  const { alice, store } = await startHub()
  const content = randomBytes(1_300_000)
  const [one, other] = [await put(alice, 'a.bin', content), await put(alice, 'b.bin', content)]
  const sent = [
    await alice.send('#team', 'one', { attachments: [one.id] }),
    await alice.send('#team', 'two', { attachments: [other.id] }),
  ]
  expect((await alice.read('#team')).map(({ attachments }) => attachments[0].name)).toEqual(['a.bin', 'b.bin'])
  expect((await get(alice, other.id)).equals(content)).toBe(true)
  expect(await chunks(store)).toBe(27)

  expect((await alice.call('messages.delete', { id: sent[0].id })).remains.join()).toContain('also attached elsewhere')
  await refused(get(alice, one.id), 'not_found')
  await alice.call('messages.delete', { id: sent[1].id })
  expect(await chunks(store)).toBe(0)
})

test('a picture is known by its content, a name cannot be a path, and an empty file is a file', async () => {
  const { alice } = await startHub()
  expect((await put(alice, 'shot.txt', PNG)).picture).toEqual({ type: 'image/png', width: 2, height: 1 })
  expect(
    (await put(alice, 'x.png', '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"><script/></svg>')).picture,
  ).toBeNull()
  const empty = await put(alice, '../../.bashrc', '')
  expect([empty.name, (await get(alice, empty.id)).length]).toEqual(['.._.._.bashrc', 0])
})

test("a file is as private as its conversation, and nobody can send another's", async () => {
  const { alice, add } = await startHub()
  const [bob, eve] = [await add('bob', 'human'), await add('eve', 'human')]
  const { id } = await put(bob, 'pay.csv', 'bob,1')
  await refused(get(alice, id), 'not_found')
  await refused(eve.send('#team', 'look', { attachments: [id] }), 'not_found', 'Attach the file again')
  await bob.send('@alice', 'for you', { attachments: [id] })
  expect(String(await get(alice, id))).toBe('bob,1')
  await refused(get(eve, id), 'not_found')
})

test('limits are named, a missing part is refused, and what is never sent is removed', async () => {
  const { alice, store, advance, sweep } = await startHub()
  await refused(
    put(alice, 'big.log', Buffer.alloc(25 * 1024 * 1024 + 1)),
    'limit_exceeded',
    'big.log is over the limit of 25 MiB',
  )
  await refused(
    alice.call('attachments.upload', { upload: randomUUID(), part: 45, base64: 'AAAA' }),
    'limit_exceeded',
    '25 MiB',
  )
  await refused(alice.send('#team', 'all', { attachments: Array(11).fill('f.1') }), 'limit_exceeded', '10 attachments')
  const id = randomUUID()
  await alice.call('attachments.upload', { upload: id, part: 1, base64: 'AAAA' })
  await refused(
    alice.call('attachments.finish', { upload: id, name: 'gap', bytes: 589_827 }),
    'invalid_input',
    'Part 0 of gap',
  )
  await put(alice, 'forgotten', 'words')
  advance(8 * 86_400)
  await sweep()
  expect(await chunks(store)).toBe(0)
})

test('over HTTP a file is only ever a download', async () => {
  const { alice, listen } = await startHub()
  const { id } = await put(alice, 'page.html', '<script>alert(1)</script>')
  const url = `${(await listen()).url}/v1/attachments/${id}`
  expect((await fetch(url)).status).toBe(401)
  const response = await fetch(url, { headers: { authorization: `Bearer ${alice.token}` } })
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-disposition': "attachment; filename*=UTF-8''page.html",
    'content-security-policy': "default-src 'none'; sandbox",
  })
  expect(await response.text()).toBe('<script>alert(1)</script>')
})
