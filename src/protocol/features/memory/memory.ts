import { z } from 'zod'
import { Id, Line, Text, Time, Words } from '../../core/fields.ts'

export const Preference = z.object({
  id: z.string(),
  person: z.string(),
  text: z.string(),
  source: z.string().nullable().describe('The message or run in which it was said; null if it was given by command'),
  createdAt: Time,
})

/** The preferences that hold for an agent: the owners', and those of the other people whom it is answering. */
export const HeldPreferences = z.object({ owners: z.array(Preference), speakers: z.array(Preference) })

/** Something wrong with a memory or a skill. */
export const Problem = z.object({ message: z.string(), cure: z.string() })

export const MemoryFile = z.object({
  path: z.string(),
  description: z.string(),
  limit: z.int().describe('In characters, front matter aside'),
  readOnly: z.boolean(),
  text: z.string(),
})

export const MemoryCommit = z.object({ id: z.string(), at: Time, author: z.string(), subject: z.string() })

export const MemoryStatus = z.object({
  directory: z.string().describe("On the runner's machine. It is made at the first write"),
  count: z.int().describe('How many files it has'),
  files: z.array(MemoryFile.omit({ text: true }).extend({ characters: z.int() })).describe('At most 100'),
  lastCommit: MemoryCommit.nullable(),
  problems: z.array(Problem),
})

export const MemoryHit = z.object({ path: z.string(), description: z.string(), excerpt: z.string() })

export const MemoryWrite = z.object({
  path: Id,
  text: Text,
  mode: z.enum(['append', 'replace']).default('append').describe('Replacing with no text removes the file'),
  description: Line.optional(),
})

export const MemoryWritten = z.object({
  path: z.string(),
  characters: z.int(),
  limit: z.int(),
  commit: z.string().nullable().describe('Null if nothing changed'),
  kept: z.int().describe('Lines that a replacement left in place, because the writer had not seen them'),
})

export const Episode = z.object({
  run: Id,
  goal: Words,
  outcome: Line,
  summary: Text.default(''),
  evidence: z.array(Text).default([]),
  unresolved: z.array(Text).default([]),
  lessons: z.array(Text).default([]).describe('What every later run should know'),
})

/** Whose memory or skills: an agent's, or with no `agentId` those of a project and role. */
export const Whose = z.object({
  agentId: z.string().optional(),
  directory: z.string().optional(),
  role: z.string().optional(),
  shared: z.boolean(),
})

const MemoryRequest = z.discriminatedUnion('action', [
  z.object({ action: z.literal('status') }),
  z.object({ action: z.literal('read'), path: z.string() }),
  z.object({ action: z.literal('search'), query: z.string(), limit: z.int() }),
  z.object({ action: z.literal('log'), limit: z.int() }),
  z.object({ action: z.literal('diff'), commit: z.string().optional() }),
  z.object({ action: z.literal('remember'), text: z.string() }),
  z.object({ action: z.literal('forget'), text: z.string() }),
  MemoryWrite.extend({ action: z.literal('write') }),
  Episode.extend({ action: z.literal('learn') }),
])

export const MemoryCall = z.object({
  kind: z.literal('memory'),
  of: Whose,
  by: z.object({ id: z.string(), name: z.string(), answering: z.array(z.string()) }),
  preferences: z.array(Preference).describe('What its operator profile should hold'),
  request: MemoryRequest,
})

/** Asks a runner to erase preferences from every memory that it has. */
export const EraseCall = z.object({ kind: z.literal('erase'), preferenceIds: z.array(z.string()) })

/** What a runner has erased from a memory: its name for people, and its lines. */
export const Forgotten = z.object({ text: z.string(), lines: z.array(z.string()) })

export type Forgotten = z.infer<typeof Forgotten>
export type Preference = z.infer<typeof Preference>
export type Problem = z.infer<typeof Problem>
export type MemoryFile = z.infer<typeof MemoryFile>
export type MemoryCommit = z.infer<typeof MemoryCommit>
export type MemoryStatus = z.infer<typeof MemoryStatus>
export type MemoryHit = z.infer<typeof MemoryHit>
export type MemoryWrite = z.infer<typeof MemoryWrite>
export type MemoryWritten = z.infer<typeof MemoryWritten>
export type Episode = z.infer<typeof Episode>
export type Whose = z.infer<typeof Whose>
export type MemoryCall = z.infer<typeof MemoryCall>

/** A problem as `doctor` lists it. There is a `fix` only where it cannot lose work. */
export type FixableProblem = Problem & { fix?: () => Promise<void> }

export const OPERATOR_PROFILE = 'system/operator-profile.md'
