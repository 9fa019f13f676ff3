import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

/** Stands between a client and a server of the test's own on loopback, and fails the way that a network does. */
export async function startProxy(target: string) {
  const pairs = new Set<Socket[]>()
  const sockets = new Set<Socket>()
  let cut = false

  const server = createServer({ noDelay: true, allowHalfOpen: true }, (near) => {
    const far = cut ? undefined : connect({ host: '127.0.0.1', port: Number(new URL(target).port), noDelay: true })
    const pair = far ? [near, far] : [near]
    for (const socket of pair) {
      sockets.add(socket)
      socket.on('error', () => {})
      socket.on('close', () => {
        sockets.delete(socket)
        if (pairs.delete(pair)) for (const other of pair) other.destroySoon()
      })
    }
    if (!far) return
    pairs.add(pair)
    near.pipe(far).pipe(near)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = new URL(target)
  url.port = String((server.address() as AddressInfo).port)

  /** Leaves every open connection half-open for good: nothing passes, and neither end learns that the other has gone. */
  function freeze() {
    for (const socket of [...pairs].flat()) socket.unpipe().resume()
    pairs.clear()
  }

  return {
    url: url.href.replace(/\/$/, ''),
    freeze,
    /** The same, and new connections get no answer either until `mend`. */
    cut() {
      cut = true
      freeze()
    },
    mend() {
      cut = false
    },
    /** From now on the open connections carry requests, but lose the replies. */
    loseReplies() {
      for (const [, far] of pairs) far.unpipe().resume()
    },
    async close() {
      for (const socket of sockets) socket.destroy()
      await new Promise((resolve) => server.close(resolve))
    },
  }
}
