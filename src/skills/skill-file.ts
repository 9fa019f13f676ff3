import { basename, dirname } from 'node:path'
import { z } from 'zod'
import { readFrontMatter } from '../config/front-matter.ts'
import { readTextFile } from '../config/text-file.ts'
import { checked } from '../config/values.ts'
import { bareKey, fault } from '../config/yaml-source.ts'
import { oneLine } from '../lib/text.ts'
import { suggest } from '../protocol/core/names.ts'
import type { Problem } from '../protocol/features/memory/memory.ts'
import type { SkillScope } from '../protocol/features/skills/skill.ts'
import { readerAvoiding } from '../workspace/opened.ts'

export interface SkillFile {
  /** With its namespace, if it has one: `namespace:name`. */
  name: string
  shortName: string
  namespace: string | null
  scope: SkillScope
  path: string
  description: string
  /** Whether a model may choose it unasked. */
  invocable: boolean
  /** If not, it is outside text, and brings no links, nor keys that run commands or loosen permissions. */
  trusted: boolean
  /** What none of its files may lead to. Only a project's skills have any, since agents can write there. */
  secrets: string[]
  /** The other keys of its front matter, which are for the harness. */
  extras: Record<string, unknown>
  text: string
}

export type Origin = Pick<SkillFile, 'path' | 'scope' | 'namespace' | 'trusted' | 'secrets'>

const Head = z
  .object({ name: z.string(), namespace: z.string(), description: z.string(), 'disable-model-invocation': z.boolean() })
  .partial()
const OURS = Head.keyof().options
const HARMLESS = ['license', 'compatibility', 'metadata', 'version', 'when_to_use', 'argument-hint', 'user-invocable']
const KNOWN = [...OURS, ...HARMLESS, 'allowed-tools', 'hooks', 'model', 'effort', 'context', 'agent', 'paths', 'shell']
const COMMON = ['author', 'tags', 'title', 'date', 'type', 'tools', 'homepage', 'category']
const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_. -]{0,63}$/u
/** The most that the Agent Skills format allows. */
export const DESCRIPTION_CHARACTERS = 1024

/** Fails if the skill cannot be used. What is only amiss goes into `problems`. */
export function readSkill(origin: Origin, problems: Problem[]): SkillFile {
  const { path, trusted } = origin
  const content = readTextFile(path, readerAvoiding(origin.secrets))
  if (content === undefined) throw fault(path, 'it links to a file that is not there.')
  const { fields, text } = readFrontMatter(path, content)
  const head: z.infer<typeof Head> = {}
  const extras: Record<string, unknown> = {}
  for (const { key, value, where } of fields) {
    const ours = OURS.find((known) => bareKey(known) === bareKey(key))
    const suggestion = ours || [...KNOWN, ...COMMON].includes(key) ? null : suggest(key, KNOWN)
    if (suggestion) problems.push({ message: `${where}: a skill has no key "${key}".`, cure: suggestion })
    else if (ours)
      Object.assign(head, value !== null && { [ours]: checked(Head.shape[ours], value, `${where}: "${key}"`, false) })
    else if (trusted || HARMLESS.includes(key)) extras[key] = value
    else if (KNOWN.includes(key)) problems.push(untrusted(`${where}: ignored "${key}"`))
  }

  const parts = (head.name || basename(dirname(path))).split(':')
  const shortName = parts.pop() ?? ''
  const namespace = head.namespace || parts.join(':') || origin.namespace
  const odd = [shortName, namespace ?? shortName].find((part) => !NAME.test(part))
  if (odd !== undefined) {
    const where = fields.find(({ value }) => String(value).includes(odd))?.where ?? path
    throw fault(where, `"${odd}" cannot be the name of a skill.`, 'Use up to 64 letters, digits and hyphens.')
  }
  const description = oneLine(head.description || (/^[^#\s].*/m.exec(text)?.[0] ?? ''), DESCRIPTION_CHARACTERS)
  if (!description) throw fault(`${path}, line 1`, 'it has no description.', 'Say in `description:` when to use it.')
  const name = namespace ? `${namespace}:${shortName}` : shortName
  return {
    ...origin,
    name,
    shortName,
    namespace,
    description,
    invocable: !head['disable-model-invocation'],
    extras,
    text,
  }
}

export function untrusted(ignored: string): Problem {
  return { message: `${ignored}, as this project is not trusted.`, cure: 'If you trust it, run `bullpen trust` there.' }
}
