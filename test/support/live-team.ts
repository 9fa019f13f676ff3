import { setMaxListeners } from 'node:events'
import { onTestFinished } from 'vitest'
import type { Client } from '../../src/client/client.ts'
import { LiveTeam } from '../../src/ui/model/live-team.ts'

export async function openLiveTeam(client: Client, options = {}) {
  const team = new LiveTeam(client, options)
  setMaxListeners(0, team.closed)
  onTestFinished(() => team.close())
  await team.ready
  return team
}

/** Posts "line 1" to "line N". */
export async function postLines(member, to: string, lines: number) {
  const messages = Array.from({ length: lines }, (_, index) => ({ to, text: `line ${index + 1}` }))
  return member.call('messages.sendMany', { messages })
}
