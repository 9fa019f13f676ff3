import { isSeq } from 'yaml'
import { nameKey, suggest } from '../protocol/core/names.ts'
import { AgentFields, CHANNEL_KEYS, type FieldName, readAgentFields } from './agent-fields.ts'
import { readTextFile } from './text-file.ts'
import { bareKey, type Field, fault, YamlSource } from './yaml-source.ts'

export type ListedAgent = AgentFields & { name: string }

export interface AgentsFile {
  agents: ListedAgent[]
  warnings: string[]
}

const NAMES = Object.keys(AgentFields.shape) as FieldName[]
/** Keys of other tools' agent lists that mean nothing here. Any other stray key may be a slip, and is refused. */
const DECORATION = /^(icon|archived_at|archived_reason|x-.*)$/
const AN_AGENT = 'an agent is lines of the form "key: value", such as "name: ann".'
const THE_FILE = 'the file is "agents:" and a list, each item starting with "- name: NAME".'

/** The standing team, or undefined if there is no file. A fault names the file, the line and the cause. */
export function readAgentsFile(path: string): AgentsFile | undefined {
  const text = readTextFile(path)
  if (text === undefined) return undefined
  const source = new YamlSource(path, text, CHANNEL_KEYS)
  const warnings: string[] = []
  const agents: ListedAgent[] = []

  for (const { fields, where } of entriesOf(source, listIn(source, warnings))) {
    const { name, ...agent } = readAgentFields(fields, NAMES, (field, suggestion) => {
      if (!DECORATION.test(field.key)) throw fault(field.where, `an agent has no key "${field.key}".`, suggestion)
    })
    if (!name) throw fault(where, 'this agent has no "name".')
    if (agents.some((other) => nameKey(other.name) === nameKey(name))) throw fault(where, `${name} is listed twice.`)
    agents.push({ name, ...agent })
  }
  return { agents, warnings }
}

/** The node that holds the agents: the one under `agents:`, or the whole file if that is a list. */
function listIn(source: YamlSource, warnings: string[]): unknown {
  const { contents } = source
  if (!contents || isSeq(contents)) return contents
  const fields = source.fields(contents, THE_FILE)
  const list = fields.find(({ key }) => bareKey(key) === 'agents')
  if (!list) {
    const keys = fields.map(({ key }) => key)
    throw fault(source.where(contents), THE_FILE, suggest('agents', keys) && 'Check the spelling of "agents".')
  }
  for (const { key, where } of fields.filter((field) => field !== list && !field.key.startsWith('x-'))) {
    const setting = /^(sleep|quiet)/.test(key)
      ? ' For quiet hours, set `quiet_hours` in config.yaml or on an agent.'
      : ''
    warnings.push(`${where}: ignored "${key}". Only "agents" is read from this file.${setting}`)
  }
  return list.value === null ? undefined : list.node
}

/** The agents may be a list, or a mapping from each name to the rest. */
function entriesOf(source: YamlSource, list: unknown): { fields: Field[]; where: string }[] {
  if (!list) return []
  if (isSeq(list))
    return list.items.map((item) => ({ fields: source.fields(item, AN_AGENT), where: source.where(item) }))
  return source.fields(list, THE_FILE).map(({ key, node, value, where }) => {
    const rest = value === null ? [] : source.fields(node, THE_FILE)
    return { fields: [{ key: 'name', value: key, node, where }, ...rest], where }
  })
}
