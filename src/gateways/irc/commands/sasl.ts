import { explain } from '../../../protocol/core/errors.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import type { Connection } from '../connection.ts'
import { inIrcWords, Refusal } from '../numerics.ts'
import type { Commands } from './command.ts'

const CHUNK_CHARACTERS = 400
const RESPONSE_CHARACTERS = 8000

export const saslCommands: Commands = {
  AUTHENTICATE: { early: true, needs: 1, run: (connection, { params: [data = ''] }) => authenticate(connection, data) },
}

async function authenticate(connection: Connection, data: string): Promise<void> {
  const { intro, member } = connection
  if (intro.signedIn || (member && member.role !== 'guest'))
    throw new Refusal('SASLALREADY', 'You have already authenticated')
  if (member) throw new Refusal('ALREADYREGISTERED', 'You are here as a guest; reconnect to sign in')
  if (!connection.capabilities.has('sasl')) throw new Refusal('SASLFAIL', 'Request the sasl capability first')

  const soFar = intro.sasl
  intro.sasl = undefined
  if (data === '*') throw new Refusal('SASLABORTED', 'SASL authentication aborted')
  if (data.length > CHUNK_CHARACTERS || (soFar?.length ?? 0) > RESPONSE_CHARACTERS)
    throw new Refusal('SASLTOOLONG', 'SASL message too long')
  if (soFar === undefined) return begin(connection, data)

  const response = soFar + (data === '+' ? '' : data)
  if (data.length === CHUNK_CHARACTERS) intro.sasl = response
  else await signIn(connection, Buffer.from(response, 'base64').toString())
}

function begin(connection: Connection, mechanism: string): void {
  if (mechanism.toUpperCase() !== 'PLAIN') {
    connection.numeric('SASLMECHS', 'PLAIN', 'are available SASL mechanisms')
    throw new Refusal('SASLFAIL', 'SASL authentication failed')
  }
  connection.intro.sasl = ''
  connection.send([{ command: 'AUTHENTICATE', params: ['+'] }])
}

async function signIn(connection: Connection, response: string): Promise<void> {
  const [actingAs, name, secret, ...extra] = response.split('\0')
  if (!name || !secret || extra.length > 0 || (actingAs && nameKey(actingAs) !== nameKey(name))) {
    throw new Refusal('SASLFAIL', 'SASL authentication failed: give your own name and your password')
  }
  const { api, roster } = connection.server
  const member = await inIrcWords(api.signIn(name, secret), {
    unauthorized: (error) => new Refusal('SASLFAIL', `SASL authentication failed. ${explain(error)}`),
  })
  connection.intro.signedIn = member
  const source = roster.source(member.id, member.name)
  connection.numeric('LOGGEDIN', source, member.name, `You are now logged in as ${member.name}`)
  connection.numeric('SASLSUCCESS', 'SASL authentication successful')
}
