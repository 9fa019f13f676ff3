import { z } from 'zod'
import { by, event } from '../../core/event.ts'
import { Id, Limit, Line, MemberRef, Text, Words } from '../../core/fields.ts'
import { HOSTS, internal, ofOwnersAndAgents, operation, TEAM } from '../../core/operation.ts'
import {
  Episode,
  HeldPreferences,
  MemoryCommit,
  MemoryFile,
  MemoryHit,
  MemoryStatus,
  MemoryWrite,
  MemoryWritten,
  Preference,
} from './memory.ts'

export const whose = {
  agent: MemberRef.optional().describe('By default the caller, if that is an agent'),
  project: Text.startsWith('/', 'must be an absolute path')
    .optional()
    .describe("With no agent: a directory of the project whose standing agent is meant; by default the hub's first"),
  role: Id.optional().describe("With no agent: the role whose memory is meant; by default the standing agent's"),
}

const Statement = Line.refine((text) => text.trim() !== '', 'must not be empty')

export const operations = {
  'memory.status': ofOwnersAndAgents(
    operation("List a memory's files and problems, committing edits by hand", TEAM, whose, MemoryStatus),
  ),
  'memory.read': operation('Read a memory file', TEAM, { ...whose, path: Id }, MemoryFile),
  'memory.search': operation(
    'Search a memory, best match first',
    TEAM,
    { ...whose, query: Words.max(4000), limit: Limit.default(8) },
    z.array(MemoryHit),
  ),
  'memory.write': operation(
    'Change a memory file, and commit it',
    TEAM,
    { ...whose, ...MemoryWrite.shape },
    MemoryWritten,
  ),
  'memory.learn': operation(
    "Write a run's episode, and add its lessons to the project context. Safe to repeat",
    HOSTS,
    { ...whose, ...Episode.shape },
    z.object({ episode: z.string().describe('Its path'), lessons: z.int().describe('How many were new') }),
  ),
  'memory.log': operation(
    "List a memory's commits, newest first",
    TEAM,
    { ...whose, limit: Limit.default(20) },
    z.array(MemoryCommit),
  ),
  'memory.diff': operation(
    'Show a change to a memory; by default the latest',
    TEAM,
    { ...whose, commit: Id.regex(/^[0-9a-f]{4,64}$/, 'must be the id of a commit').optional() },
    z.object({ commit: MemoryCommit.nullable(), diff: z.string() }),
  ),
  'memory.profile': operation(
    "Show the caller's lasting preferences, and an operator profile",
    TEAM,
    whose,
    z.object({
      preferences: z.array(Preference),
      text: z.string().nullable().describe('Null if the caller may not read it, or no runner is live'),
    }),
  ),
  'memory.preferences': internal.quick(
    'List the preferences that hold for the calling agent now',
    TEAM,
    { speakers: z.array(Id).max(200).default([]).describe('The member ids of those whom it is answering') },
    HeldPreferences,
  ),
  'memory.remember': operation(
    "Record a person's lasting preference, for all of their agents or for the one named",
    TEAM,
    { ...whose, text: Statement },
    z.object({ text: z.string(), added: z.boolean().describe('False if it was known already') }),
  ),
  'memory.forget': operation(
    'Erase a preference, given its id or whole words that only it has; a line, given in full; or a file, given its path',
    TEAM,
    { ...whose, text: Statement },
    z.object({ text: z.string(), remains: z.array(z.string()).describe('Where copies remain, each as a sentence') }),
  ),
  'memory.erasures': internal.quick(
    'List the ids of the preferences that have been erased, for a runner that was away',
    HOSTS,
    {},
    z.array(z.string()),
  ),
}

export const events = [
  event('preference.changed', { personId: z.string(), preferenceId: z.string(), forgotten: z.boolean() }),
  event('memory.erased', { ...by, preferenceId: z.string().nullable() }),
]
