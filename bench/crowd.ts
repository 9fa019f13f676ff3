import { get, type IncomingMessage } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Client, createClient } from '../src/client/index.ts'
import type { Figure } from './figures.ts'

const SENDERS = 32
const WARM_UP_SECONDS = 1
const LOAD_SECONDS = 5
const CATCH_UP_SECONDS = 60

/** Sends as fast as the hub takes them, while every member of a crowd follows the event stream. */
export async function crowd(database: string, url: string, owner: Client, size: number): Promise<Figure[]> {
  const members = []
  while (members.length < size) {
    const batch = Array.from({ length: Math.min(100, size - members.length) }, (_, index) => members.length + index)
    members.push(...(await Promise.all(batch.map((number) => owner.call('members.create', { name: `m${number}` })))))
  }
  const listeners = await Promise.all(members.map(({ token }) => listen(url, token)))
  const senders = members.slice(0, SENDERS).map(({ token }) => createClient({ url, token }))
  const destinations = {
    'to a channel that all of them follow': () => '#team',
    'as DMs': (sender: number) => `@${members[size - 1 - sender].name}`,
  }
  try {
    const figures: Figure[] = []
    for (const [how, to] of Object.entries(destinations)) {
      await load(senders, to, WARM_UP_SECONDS)
      const { times, seconds } = await load(senders, to, LOAD_SECONDS)
      await allHear(listeners, await owner.call('messages.send', { to: '#team', text: 'the end' }))
      const p99 = times.toSorted((a, b) => a - b)[Math.ceil(times.length * 0.99) - 1]
      figures.push({
        measure: `${database}: ${SENDERS} senders, ${size.toLocaleString('en')} connected members, ${how}`,
        result: `${(times.length / seconds).toFixed(0)} sends/s, p99 ${p99.toFixed(0)} ms`,
      })
    }
    return figures
  } finally {
    for (const { stream } of listeners) stream.destroy()
  }
}

async function load(senders: Client[], to: (sender: number) => string, seconds: number) {
  const times: number[] = []
  const startedAt = performance.now()
  await Promise.all(
    senders.map(async (client, sender) => {
      while (performance.now() - startedAt < seconds * 1000) {
        const sentAt = performance.now()
        await client.call('messages.send', { to: to(sender), text: 'The build is green again; merging now.' })
        times.push(performance.now() - sentAt)
      }
    }),
  )
  return { times, seconds: (performance.now() - startedAt) / 1000 }
}

/** Keeps only the end of its stream. Parsing it all would measure this process rather than the hub. */
async function listen(url: string, token: string) {
  const stream = await new Promise<IncomingMessage>((resolve, reject) => {
    get(`${url}/v1/events`, { headers: { authorization: `Bearer ${token}` }, agent: false }, resolve).on(
      'error',
      reject,
    )
  })
  if (stream.statusCode !== 200) throw new Error(`An event stream was refused with ${stream.statusCode}.`)
  const listener = { stream, tail: '' }
  stream.on('error', () => {})
  stream.on('data', (chunk: Buffer) => {
    listener.tail = listener.tail.slice(-1000) + chunk.toString('latin1', Math.max(0, chunk.length - 1000))
  })
  return listener
}

async function allHear(listeners: { tail: string }[], { id }: { id: string }): Promise<void> {
  const deadline = performance.now() + CATCH_UP_SECONDS * 1000
  while (!listeners.every(({ tail }) => tail.includes(`"id":"${id}"`))) {
    if (performance.now() > deadline) throw new Error('Some members did not get the last message.')
    await sleep(20)
  }
}
