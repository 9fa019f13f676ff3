import { setMaxListeners } from 'node:events'
import { onTestFinished } from 'vitest'
import type { Client } from '../../src/client/client.ts'
import { Room } from '../../src/ui/model/room.ts'

export async function openRoom(client: Client, options = {}) {
  const room = new Room(client, options)
  setMaxListeners(0, room.closed)
  onTestFinished(() => room.close())
  await room.ready
  return room
}

/** Posts "line 1" to "line N". */
export async function postLines(member, to: string, lines: number) {
  const messages = Array.from({ length: lines }, (_, index) => ({ to, text: `line ${index + 1}` }))
  return member.call('messages.sendMany', { messages })
}
