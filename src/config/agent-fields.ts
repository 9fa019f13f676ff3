import { z } from 'zod'
import { shellWord } from '../lib/text.ts'
import { AgentSpec } from '../protocol/core/agent.ts'
import { ChannelName, MemberName, MemberRef, Text, WakePolicy } from '../protocol/core/fields.ts'
import { suggest } from '../protocol/core/names.ts'
import { fileKey } from './spellings.ts'
import { checked } from './values.ts'
import { bareKey, type Field, fault } from './yaml-source.ts'

/** What a file can say about an agent. agents.yaml and roles each take a part of it. */
export const AgentFields = AgentSpec.omit({ origin: true, outputSchema: true, checks: true })
  .extend({
    name: MemberName,
    cwd: Text.regex(/^(\/|~\/|~$)/, 'Give an absolute path, or one that starts with ~/'),
    channels: z.array(ChannelName).max(64),
    wake: WakePolicy,
    overseer: MemberRef,
    on: Text,
    archived: z.boolean(),
    description: Text,
  })
  .partial()

export type AgentFields = z.infer<typeof AgentFields>
export type FieldName = keyof AgentFields

const OTHER_SPELLINGS: Record<string, FieldName> = {
  nick: 'name',
  agent: 'harness',
  directory: 'cwd',
  channel: 'channels',
  wakepolicy: 'wake',
  thinking: 'effort',
  askirc: 'askChannel',
}

export const CHANNEL_KEYS = ['channels', 'channel', 'ask_channel', 'ask_irc', 'system_prompt']

export function fieldNamed<N extends FieldName>(key: string, names: readonly N[]): N | undefined {
  return names.find((known) => known === OTHER_SPELLINGS[bareKey(key)] || bareKey(known) === bareKey(key))
}

/** Checks the fields that are among `names`. For any other, `onUnknown` is given the likely spelling. */
export function readAgentFields<N extends FieldName>(
  fields: Field[],
  names: readonly N[],
  onUnknown: (field: Field, suggestion: string | null) => void,
): Pick<AgentFields, N> {
  const read: Record<string, unknown> = {}
  for (const field of fields) {
    const { key, value, where } = field
    const name = fieldNamed(key, names)
    if (!name) onUnknown(field, suggest(key, names.map(fileKey)))
    else if (name in read) throw fault(where, `"${key}" gives "${fileKey(name)}" a second time.`)
    else if (value === null && (name === 'channels' || name === 'cwd')) throw blank(field)
    else if (value !== null && value !== '') {
      const isSecret = name === 'env' || name === 'mcpServers'
      read[name] = checked(AgentFields.shape[name], tidied(name, value), `${where}: "${key}"`, isSecret)
    }
  }
  return read as Pick<AgentFields, N>
}

function blank({ key, where }: Field) {
  return fault(where, `"${key}" has no value.`, 'Give it one or remove it. A #channel, or ~ alone, needs quotes.')
}

/** The forms that people write, in the one form that the schema takes. */
function tidied(name: FieldName, value: unknown): unknown {
  const channel = (item: unknown) => (typeof item === 'string' && !item.startsWith('#') ? `#${item}` : item)
  switch (name) {
    case 'channels':
      return listOf(value).map(channel)
    case 'askChannel':
      return channel(value)
    case 'tags':
      return listOf(value)
    case 'args':
      return Array.isArray(value) ? listOf(value) : value
    case 'acpCommand':
      return Array.isArray(value) ? value.map(String).map(shellWord).join(' ') : value
    case 'harness':
    case 'permissions':
    case 'wake':
      return typeof value === 'string' ? value.toLowerCase() : value
    case 'quietHours':
      return value === false ? 'off' : value
    default:
      return value
  }
}

function listOf(value: unknown): unknown[] {
  if (typeof value === 'string') return value.split(/[\s,]+/).filter(Boolean)
  return [value].flat().map((item) => (typeof item === 'number' ? String(item) : item))
}
