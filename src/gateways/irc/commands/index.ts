import type { Connection } from '../connection.ts'
import type { Faulty } from '../link.ts'
import { Refusal } from '../numerics.ts'
import { sendBurst, takeBurst } from './bursts.ts'
import { channelCommands } from './channels.ts'
import { historyCommands } from './chathistory.ts'
import { type Commands, reporting } from './command.ts'
import { messageCommands } from './messages.ts'
import { modeCommands } from './modes.ts'
import { addToBatch, multilineCommands, opensBatch } from './multiline.ts'
import { peopleCommands } from './people.ts'
import { markerCommands } from './read-marker.ts'
import { registrationCommands } from './registration.ts'
import { saslCommands } from './sasl.ts'
import { serverCommands } from './server.ts'

const COMMANDS: Commands = {
  ...registrationCommands,
  ...saslCommands,
  ...serverCommands,
  ...channelCommands,
  ...modeCommands,
  ...peopleCommands,
  ...messageCommands,
  ...multilineCommands,
  ...historyCommands,
  ...markerCommands,
}

/** Handles the client's next line, or its next burst of messages. */
export async function handleNext(connection: Connection): Promise<void> {
  const burst = takeBurst(connection)
  if (burst) return sendBurst(connection, burst)
  const line = connection.input.shift()
  if (!line) return
  if ('fault' in line) return connection.labelling(line.label, async () => refuse(connection, line))

  const { command: name, params, tags } = line
  // The response to a batch bears the label of its first line, and comes after its last.
  const label = name === 'BATCH' ? (connection.batch?.opening.tags?.label ?? tags?.label) : tags?.label
  await connection.labelling(opensBatch(connection, line) ? undefined : label, () =>
    reporting(connection, name, () => {
      const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined
      if (!connection.member && !command?.early) throw new Refusal('NOTREGISTERED', 'You have not registered')
      if (tags?.batch !== undefined) return addToBatch(connection, line)
      if (!command) throw new Refusal('UNKNOWNCOMMAND', name, 'Unknown command')
      if (params.length < (command.needs ?? 0)) throw new Refusal('NEEDMOREPARAMS', name, 'Not enough parameters')
      return command.run(connection, line)
    }),
  )
}

function refuse(connection: Connection, line: Faulty): void {
  if (connection.batch) connection.batch.refused = true
  if (line.fault === 'too-long') {
    connection.numeric('INPUTTOOLONG', 'Input line was too long: the limit is 512 bytes, and 4,094 for tags')
  } else {
    connection.say('FAIL', line.command, 'INVALID_UTF8', 'That line was dropped: it must be UTF-8, with no NUL or CR')
  }
}
