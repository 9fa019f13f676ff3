// A load for any IRC server on loopback. Clients join one channel; some send, and every other client checks every number.
import { connect, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { median } from './figures.ts'

export interface Load {
  port: number
  clients: number
  senders: number
  /** Every how many messages one mentions another client; 0 for none. */
  mentionEvery: number
  /** The server's CPU time so far. */
  cpuMs(): number
}

export interface Outcome {
  latencyMs: number
  deliveriesPerSecond: number
  cpuMicrosPerDelivery: number
  sent: number
  channel: string
  /** Deliveries that were lost, repeated or reordered, and clients that were dropped. */
  faults: number
}

const SAMPLES = 100
const SAMPLES_PER_SECOND = 20
const MESSAGES = 3000
const MESSAGE_BYTES = 100
/** Messages not yet seen by everyone. The limit keeps this a test of fan-out, not of send queues. */
const WINDOW = 128
const QUIET_MS = 10_000
const MARK = 'LD='

export async function ircLoad({ port, clients, senders, mentionEvery, cpuMs }: Load): Promise<Outcome> {
  const run = Math.random().toString(36).slice(2, 5)
  const channel = `#load${run}`
  const total = SAMPLES + MESSAGES
  const sentAt = new Float64Array(total)
  const seenBy = new Uint16Array(total)
  const latencies: number[] = []
  const count = { sent: 0, complete: 0, delivered: 0, faults: 0, lastDeliveryAt: 0 }
  let onComplete = (): void => {}

  function join(index: number): Promise<Socket> {
    const socket = connect({ host: '127.0.0.1', port, noDelay: true }).setEncoding('latin1')
    const highest = new Int32Array(senders).fill(-1)
    let partial = ''
    socket.write(`NICK l${run}${index}\r\nUSER load 0 * :load\r\n`)
    return new Promise((resolve, reject) => {
      const control = (line: string): void => {
        const [, command = '', rest] = /^(?::\S+ )?(\S*) ?(.*)/.exec(line) ?? []
        if (command === 'PING') socket.write(`PONG ${rest}\r\n`)
        else if (command === '001') socket.write(`JOIN ${channel}\r\n`)
        else if (command === '366') resolve(socket)
        else if (command === 'ERROR') reject(new Error(line))
      }
      const deliver = (number: number, now: number): void => {
        if (number <= (highest[number % senders] ?? 0)) count.faults++
        highest[number % senders] = number
        count.delivered++
        count.lastDeliveryAt = now
        if (number < SAMPLES) latencies.push(now - (sentAt[number] ?? 0))
        seenBy[number] = (seenBy[number] ?? 0) + 1
        if (seenBy[number] === clients - 1) count.complete++
      }
      socket.on('error', reject).on('end', () => count.faults++)
      socket.on('data', (chunk: string) => {
        const [now, before] = [performance.now(), count.complete]
        const lines = (partial + chunk).split('\n')
        partial = lines.pop() ?? ''
        for (const line of lines) {
          const at = line.indexOf(MARK)
          if (at < 0) control(line.trimEnd())
          else deliver(Number.parseInt(line.slice(at + MARK.length, at + MARK.length + 7), 10), now)
        }
        if (count.complete > before) onComplete()
      })
    })
  }

  const sockets: Socket[] = []
  // A few at a time: some servers have a listen backlog of 10.
  while (sockets.length < clients) {
    sockets.push(
      ...(await Promise.all(
        Array.from({ length: Math.min(8, clients - sockets.length) }, (_, next) => join(sockets.length + next)),
      )),
    )
  }
  await sleep(1000)

  function post(howMany: number): void {
    const output: string[] = Array(senders).fill('')
    for (const now = performance.now(), end = count.sent + howMany; count.sent < end; count.sent++) {
      const mention =
        mentionEvery > 0 && count.sent % mentionEvery === 0
          ? `@l${run}${senders + (count.sent % (clients - senders))} `
          : ''
      sentAt[count.sent] = now
      output[count.sent % senders] +=
        `PRIVMSG ${channel} :${`${MARK}${count.sent} ${mention}`.padEnd(MESSAGE_BYTES, 'x')}\r\n`
    }
    for (const [index, text] of output.entries()) if (text) sockets[index]?.write(text, 'latin1')
  }

  async function drain(target: number): Promise<void> {
    const startedAt = performance.now()
    while (count.complete < target && performance.now() - Math.max(startedAt, count.lastDeliveryAt) < QUIET_MS)
      await sleep(5)
  }

  for (let sample = 0; sample < SAMPLES; sample++) {
    await sleep(1000 / SAMPLES_PER_SECOND)
    post(1)
  }
  await drain(SAMPLES)

  const before = { at: performance.now(), delivered: count.delivered, cpuMs: cpuMs() }
  onComplete = () => {
    const inFlight = count.sent - count.complete
    if (inFlight <= WINDOW / 2) post(Math.min(WINDOW - inFlight, total - count.sent))
  }
  onComplete()
  await drain(total)
  const [delivered, spentMs] = [count.delivered - before.delivered, cpuMs() - before.cpuMs]
  await sleep(200)
  const faults = count.faults + Math.abs(total * (clients - 1) - count.delivered)
  for (const socket of sockets) socket.destroy()
  return {
    latencyMs: median(latencies),
    deliveriesPerSecond: (delivered * 1000) / (count.lastDeliveryAt - before.at),
    cpuMicrosPerDelivery: (spentMs * 1000) / delivered,
    sent: count.sent,
    channel,
    faults,
  }
}
