import { execFile, execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import pg from 'pg'
import which from 'which'

const DEBIAN = '/usr/lib/postgresql'

/** The directory of PostgreSQL's server programs. In CI, their absence is a failure. */
export function postgresPrograms(): string | undefined {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : []
  const path = [...versions.map((version) => join(DEBIAN, version, 'bin')), process.env.PATH].join(':')
  const initdb = which.sync('initdb', { nothrow: true, path })
  if (!initdb && process.env.CI === 'true') throw new Error('PostgreSQL is not installed; .ci/run should install it')
  return initdb ? dirname(initdb) : undefined
}

/** PostgreSQL refuses to run as root. */
function unprivileged() {
  if (process.getuid() !== 0) return undefined
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody']))
  return { uid: id('-u'), gid: id('-g') }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

export async function query(url: string, text: string, values: unknown[] = []) {
  const client = new pg.Client({ connectionString: url })
  await client.connect()
  try {
    return (await client.query(text, values)).rows
  } finally {
    await client.end()
  }
}

/** Makes an empty database in the cluster at `url`, and gives its URL. */
export async function createDatabase(url: string, options = '') {
  const name = `team_${randomBytes(6).toString('hex')}`
  await query(url, `create database ${name} ${options}`)
  return new URL(name, url).href
}

/** A cluster of our own on loopback. Syncing matters only to a benchmark: no test takes the machine down. */
export async function startCluster({ fsync = false } = {}) {
  const programs = postgresPrograms()
  if (!programs) throw new Error('PostgreSQL is not installed')
  const directory = mkdtempSync(join(tmpdir(), 'bullpen-postgres-'))
  const user = unprivileged()
  if (user) chownSync(directory, user.uid, user.gid)
  const options = { ...user, cwd: directory, env: { LC_ALL: 'C' } }
  const password = randomBytes(12).toString('hex')
  writeFileSync(join(directory, 'password'), password)
  const init = ['-D', 'data', '-U', 'bullpen', '--pwfile=password', '-A', 'password', '-E', 'UTF8', '--no-sync']
  await promisify(execFile)(join(programs, 'initdb'), init, options)

  const port = await freePort()
  const settings = { port, listen_addresses: '127.0.0.1', unix_socket_directories: '', fsync }
  const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`)
  let end = async (_signal: NodeJS.Signals) => {}

  async function start() {
    const server = spawn(join(programs, 'postgres'), ['-D', 'data', ...flags], options)
    const exited = once(server, 'exit')
    end = async (signal) => {
      server.kill(signal)
      await exited
    }
    let log = ''
    await new Promise<void>((resolve, reject) => {
      server.stderr.on('data', (chunk) => {
        log = (log + chunk).slice(-4000)
        if (log.includes('ready to accept connections')) resolve()
      })
      void exited.then(() => reject(new Error(`PostgreSQL did not start: ${log}`)))
    })
  }

  await start()
  return {
    url: `postgres://bullpen:${password}@127.0.0.1:${port}/postgres`,
    start,
    /** Ends every process at once, with no checkpoint: the next start recovers from the log. */
    crash: () => end('SIGQUIT'),
    async remove() {
      await end('SIGQUIT')
      rmSync(directory, { recursive: true, force: true, maxRetries: 5 })
    },
  }
}
