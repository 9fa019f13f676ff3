import { once } from 'node:events'
import { connect } from 'node:net'
import { join } from 'node:path'
import type { Env } from '../../workspace/exec/exec.ts'

// As much of D-Bus as one call of the desktop's notification service needs. Its programs all take text as arguments.

const METHOD_CALL = 1
const NO_FLAGS = 0
const LITTLE_ENDIAN = 0x6c
const PROTOCOL_VERSION = 1
const FIELDS = { path: 1, interface: 2, member: 3, destination: 6, signature: 8 }
const DEFAULT_EXPIRY = 0xffffffff
const BUS = 'org.freedesktop.DBus'

/** Fails if there is no session bus, or it does not let us in. Whether anything shows the notification is not known. */
export async function notifyOverBus(env: Env, title: string, body: string, patienceSeconds: number): Promise<void> {
  const signal = AbortSignal.timeout(patienceSeconds * 1000)
  const socket = connect({ path: socketOf(env) })
  const ask = async (bytes: string | Buffer) => {
    socket.write(bytes)
    return String((await once(socket, 'data', { signal }))[0])
  }
  try {
    const user = Buffer.from(String(process.getuid?.())).toString('hex')
    if (!(await ask(`\0AUTH EXTERNAL ${user}\r\n`)).startsWith('OK ')) throw new Error('The session bus refused us.')
    await ask(Buffer.concat([Buffer.from('BEGIN\r\n'), call(1, BUS, 'Hello')]))
    // The name, what it replaces, the icon, the text, no actions, no hints, and how long it stays.
    const values = new Wire().string('Bullpen').number(0).string('').string(title).string(body)
    values.number(0).number(0).align(8).number(DEFAULT_EXPIRY)
    socket.write(call(2, 'org.freedesktop.Notifications', 'Notify', { signature: 'susssasa{sv}i', values }))
  } catch (error) {
    socket.destroy()
    throw error
  }
  // The bus may have to start the service first, and would drop the call of a sender that has gone.
  signal.addEventListener('abort', () => socket.destroy())
  socket.on('error', () => undefined).unref()
}

/** Not an abstract socket, as old buses have: Node cannot reach those of other programs in every version. */
function socketOf({ DBUS_SESSION_BUS_ADDRESS: address, XDG_RUNTIME_DIR: directory }: Env): string {
  const path = /(?:^|;)unix:(?:[^;]*,)?path=([^,;]+)/.exec(address ?? '')?.[1]
  if (path) return decodeURIComponent(path)
  if (directory && !address) return join(directory, 'bus')
  throw new Error('There is no session bus.')
}

/** Both services that we call name their object and their interface after themselves. */
function call(serial: number, service: string, member: string, body?: { signature: string; values: Wire }) {
  const fields = new Wire()
  const field = (code: number, type: string) => fields.align(8).bytes(code).signature(type)
  field(FIELDS.path, 'o').string(`/${service.replaceAll('.', '/')}`)
  field(FIELDS.interface, 's').string(service)
  field(FIELDS.member, 's').string(member)
  field(FIELDS.destination, 's').string(service)
  if (body) field(FIELDS.signature, 'g').signature(body.signature)
  const values = body?.values.written ?? []
  const message = new Wire().bytes(LITTLE_ENDIAN, METHOD_CALL, NO_FLAGS, PROTOCOL_VERSION)
  message.number(values.length).number(serial).number(fields.written.length)
  return Buffer.from(
    message
      .bytes(...fields.written)
      .align(8)
      .bytes(...values).written,
  )
}

/** Values in D-Bus's encoding, in which each starts at a multiple of its size. */
class Wire {
  readonly written: number[] = []

  bytes(...bytes: number[]): this {
    this.written.push(...bytes)
    return this
  }

  align(size: number): this {
    while (this.written.length % size !== 0) this.written.push(0)
    return this
  }

  number(value: number): this {
    return this.align(4).bytes(...[0, 8, 16, 24].map((shift) => (value >>> shift) & 0xff))
  }

  string(text: string): this {
    const bytes = Buffer.from(text)
    return this.number(bytes.length).bytes(...bytes, 0)
  }

  signature(types: string): this {
    return this.bytes(types.length, ...Buffer.from(types), 0)
  }
}
