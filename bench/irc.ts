import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import Database from 'better-sqlite3'
import which from 'which'
import { type Figure, median, timeRatio } from './figures.ts'
import { ircLoad, type Load, type Outcome } from './irc-load.ts'
import { onStage, type Stage } from './stage.ts'

const ROUNDS = 3
const TICK_MS = 10

type Shape = Pick<Load, 'clients' | 'senders' | 'mentionEvery'>

const LOADS: (Shape & { title: string; atLeast?: number })[] = [
  { title: '100 clients', clients: 100, senders: 1, mentionEvery: 0 },
  { title: '500 clients', clients: 500, senders: 1, mentionEvery: 0 },
  { title: '100 clients, every message a mention', clients: 100, senders: 1, mentionEvery: 1, atLeast: 0.3 },
  { title: '100 clients, 10 senders, a tenth mentions', clients: 100, senders: 10, mentionEvery: 10, atLeast: 1 },
]

export async function irc(): Promise<Figure[]> {
  const program = which.sync('ngircd', { nothrow: true, path: `${process.env.PATH}:/usr/sbin` })
  if (!program || process.platform !== 'linux')
    return [{ measure: 'IRC', result: 'skipped: it needs Linux and ngircd' }]
  const figures: Figure[] = []
  for (const { title, atLeast, ...shape } of LOADS) figures.push(...(await compare(program, title, shape, atLeast)))
  return figures
}

async function compare(program: string, title: string, shape: Shape, atLeast?: number): Promise<Figure[]> {
  const [ours, theirs]: [Outcome[], Outcome[]] = [[], []]
  for (let round = 0; round < ROUNDS; round++) {
    const measure = async (stage: Stage): Promise<void> => {
      theirs.push(await loadNgircd(program, stage.directory, shape))
      const outcome = await ircLoad({ ...shape, port: stage.hub.ircPort, cpuMs: () => cpuMs(stage.hub.pid) })
      ours.push({ ...outcome, faults: outcome.faults + Math.abs(outcome.sent - stored(stage, outcome.channel)) })
    }
    await onStage(measure, ['--irc-guests'])
  }

  const of = (key: Exclude<keyof Outcome, 'channel'>): [number[], number[]] => [
    ours.map((one) => one[key]),
    theirs.map((one) => one[key]),
  ]
  const [rate = 0, theirRate = 0] = of('deliveriesPerSecond').map(median)
  const [cpu = 0, theirCpu = 0] = of('cpuMicrosPerDelivery').map(median)
  const faults = ours.reduce((sum, outcome) => sum + outcome.faults, 0)
  return [
    {
      measure: `IRC, ${title}: deliveries a second, against ngircd`,
      result: `${(rate / theirRate).toFixed(2)}x (${thousands(rate)} against ${thousands(theirRate)})`,
      ...(atLeast && { target: `at least ${atLeast}x`, met: rate >= atLeast * theirRate }),
    },
    timeRatio('The same: median latency', ...of('latencyMs')),
    { measure: 'The same: server CPU a delivery', result: `${cpu.toFixed(2)} µs against ${theirCpu.toFixed(2)} µs` },
    {
      measure: 'The same: lost, repeated, reordered or not on disk',
      result: `${faults}`,
      target: 'none',
      met: faults === 0,
    },
  ]
}

function thousands(amount: number): string {
  return (Math.round(amount / 1000) * 1000).toLocaleString('en')
}

function cpuMs(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ').slice(11, 13) ?? []
  return (Number(user) + Number(system)) * TICK_MS
}

function stored({ directory }: Stage, channel: string): number {
  const file = new Database(join(directory, 'bullpen', 'store', 'bullpen.db'), { readonly: true })
  const count = file
    .prepare('select count(*) from messages join channels on channels.id = channel_id where name = ?')
    .pluck()
    .get(channel)
  file.close()
  return Number(count)
}

async function loadNgircd(program: string, directory: string, shape: Shape): Promise<Outcome> {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address() as AddressInfo
  await once(probe.close(), 'close')

  const config = join(directory, 'ngircd.conf')
  const sections = [
    `[Global]\nName = bench.local\nListen = 127.0.0.1\nPorts = ${port}\nMotdPhrase = bench`,
    '[Limits]\nMaxPenaltyTime = 0\nMaxConnectionsIP = 0\nMaxJoins = 0',
    '[Options]\nDNS = no\nIdent = no\nPAM = no\n',
  ]
  writeFileSync(config, sections.join('\n'))
  const child = spawn(program, ['-n', '-p', '-f', config], { stdio: ['ignore', 'pipe', 'ignore'] })
  try {
    for await (const line of createInterface({ input: child.stdout })) if (line.includes('ready')) break
    child.stdout.resume()
    return await ircLoad({ ...shape, port, cpuMs: () => cpuMs(child.pid ?? 0) })
  } finally {
    child.kill('SIGKILL')
  }
}
