import { z } from 'zod'
import { amount, port, seconds, text } from '../../core/settings/values.ts'

export const hubWide = {
  ircPort: port.default(6667).describe('The IRC port; 0 picks a free one'),
  ircName: text
    .regex(/^[A-Za-z0-9][A-Za-z0-9.-]{0,62}$/, 'It must look like a host name')
    .default('bullpen.local')
    .describe("The IRC server's name"),
  ircGuests: z.boolean().default(false).describe('Admit IRC clients with no credential, on loopback only'),
  ircRegisterSeconds: seconds.default(30).describe('How long an IRC client has to register'),
  ircPingSeconds: seconds
    .default(90)
    .describe('The silence after which a client is pinged, and again until it is dropped'),
  ircFloodBurst: amount.default(50_000).describe('Lines that a client may send at once, if the hub keeps up'),
  ircFloodRate: amount.default(5000).describe('Lines a second that a client may send for long'),
  ircBacklogLines: amount.default(5000).describe("A client's lines that may wait to be handled"),
  ircQueueBytes: amount.default(2 * 1024 * 1024).describe('Output that may stay unread before a client is dropped'),
  ircReplayLimit: amount.max(1000).default(1000).describe('Missed messages replayed for each conversation'),
  signInAttempts: amount.default(5).describe('Wrong passwords for one name within the window'),
  signInWindowSeconds: seconds.default(60).describe('The window in which wrong passwords are counted'),
}
