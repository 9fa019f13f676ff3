import { writeSync } from 'node:fs'
import type { Socket } from 'node:net'

/** Node does not publish a socket's descriptor. Where it cannot be found, nothing is written directly. */
type WithDescriptor = Socket & { _handle?: { fd?: number } | null }

/**
 * Gives the system as many of the bytes as it takes at once, and says how many that was. The rest are for
 * `socket.write`, whose request object and callback for every call add up when a line goes to a whole channel.
 */
export function writeDirectly(socket: WithDescriptor, bytes: Buffer): number {
  // The descriptor of a TLS socket is that of the connection underneath it.
  if ('encrypted' in socket || !socket.writable || socket.writableLength > 0) return 0
  const descriptor = socket._handle?.fd ?? -1
  try {
    return descriptor < 0 ? 0 : writeSync(descriptor, bytes, 0, bytes.length)
  } catch {
    // It is full or broken, and the stream knows what to do about either.
    return 0
  }
}
