import { z } from 'zod'
import { event, INTERNAL } from '../../core/event.ts'
import { Id, MemberRef, Words } from '../../core/fields.ts'
import { Done, HOSTS, internal, OWNERS, operation, quick, repeatable, TEAM } from '../../core/operation.ts'
import { Run } from '../runs/run.ts'
import {
  Change,
  ChangeCheck,
  ChangeOutcome,
  ChangeState,
  Content,
  Diff,
  DueChange,
  FilePatch,
  Setback,
  Side,
} from './change.ts'
import { ChangeDetails, ServeCall, Serving } from './details.ts'

const ref = Id.describe("A change's id, an agent's name or a run's id")
const base = Words.max(400).optional().describe('A branch to land on in place of the one that it came from')
const MOST_AT_ONCE = 100
const path = Words.max(4000)
const onlyNew = z.boolean().default(false).describe('Only what has changed since the patch that you looked at before')
const listed = { ref, patchId: Id, onlyNew }

export const operations = {
  'changes.list': repeatable(
    'List the changes that are under way, and after them the latest that have ended',
    TEAM,
    {
      ended: z.int().min(0).max(1000).default(10).describe('How many of those'),
      look: z.boolean().default(true).describe('False gives them as they were last seen, and asks no runner'),
    },
    z.array(Change),
  ),
  'changes.get': quick('Fetch one change, as its runner last saw it', TEAM, { ref }, Change),
  'changes.show': repeatable(
    "Fetch a change's description, reasons, checks with their output, concerns and reviews",
    TEAM,
    { ref },
    ChangeDetails,
  ),
  'changes.diff': repeatable(
    'Show one page of what landing a change would do to its base now, uncommitted work included',
    TEAM,
    {
      ref,
      base,
      paths: z.array(Words.max(4000)).max(100).default([]).describe('Only these files or directories'),
      skip: z.int().min(0).default(0),
      onlyNew,
      peek: z.boolean().default(false).describe('It does not count as having been shown'),
      namesOnly: z.boolean().default(false).describe('List the files, and leave the patch out'),
    },
    Diff.extend({
      id: z.string(),
      hasNew: z.boolean().describe('The caller has looked at an earlier patch of it'),
      viewed: z.array(z.string()).describe('The files that the caller has marked as viewed, as they are now'),
    }),
  ),
  'changes.patches': repeatable(
    'Read the patches of some files of a diff that you have listed. It gives as many as fit into one reply',
    TEAM,
    {
      ...listed,
      paths: z.array(path).min(1).max(200),
      whole: z.boolean().default(false).describe('Show generated and large files too'),
    },
    z.array(FilePatch),
  ),
  'changes.content': repeatable(
    'Read one side of a file of a diff that you have listed, up to 8 MiB',
    TEAM,
    { ...listed, path, side: Side, skip: z.int().min(0).default(0).describe('Bytes') },
    Content,
  ),
  'changes.viewed': quick(
    'Mark a file as viewed until it changes again',
    TEAM,
    { ref, path, version: Id.nullable().describe('As the diff gave it. Null takes the mark away') },
    Done,
  ),
  'changes.serve': repeatable(
    "Start or stop the project's `worktree_serve` command in a change's worktree, or ask how it is doing",
    OWNERS,
    { ref, action: ServeCall.shape.action },
    Serving.extend({ runner: z.string().describe('The link works on the machine of this runner') }),
  ),
  'changes.land': operation(
    'Approve changes, and wait until each has landed or come back. It refuses a patch other than the one that was shown',
    OWNERS,
    {
      refs: z.array(ref).min(1).max(MOST_AT_ONCE),
      patchIds: z
        .record(z.string(), Id)
        .default({})
        .describe('By ref: the patch that was shown. By default, what `changes.diff` last gave the caller'),
      base,
      waitSeconds: z.number().min(0).max(600).default(600).describe('After this it returns, and the landing goes on'),
    },
    z.array(Change),
  ),
  'changes.revise': operation(
    'Send a change, or a run, back to its author with these words',
    OWNERS,
    { ref, text: Words.max(50_000) },
    z.object({ id: z.string(), author: z.string() }),
  ),
  'changes.drop': operation('Give a change up. Its work is saved to a ref first', OWNERS, { ref }, Change),
  'changes.offer': operation(
    "Offer the calling agent's work. It is committed and checked once the turn has ended",
    TEAM,
    {
      message: Words.max(10_000).optional().describe('The commit message for all of it'),
      reviewer: MemberRef.optional().describe('Is asked for a review once the checks have passed'),
    },
    Change,
  ),
  'runs.apply': operation(
    "Land a completed run's change, as `changes.land` does, and fail unless it has landed",
    OWNERS,
    { id: Id.describe("A run's id, or the start of one") },
    Run.extend({ notes: z.array(z.string()).describe('What the person should know besides') }),
  ),
  'changes.due': internal.quick(
    'List the changes that this host has to act on',
    HOSTS,
    { hostId: Id },
    z.array(DueChange),
  ),
  'changes.report': internal.quick(
    'Say what came of acting on a change. It counts only if nothing has happened to the change since that serial',
    HOSTS,
    { id: Id, serial: z.int(), outcome: ChangeOutcome },
    Done,
  ),
  'changes.follow': internal.quick(
    "Say how the change in one of the calling workflow's worktrees stands. The first call for a worktree opens it",
    TEAM,
    {
      ...DueChange.pick({ root: true, origin: true, branch: true, author: true, onForge: true }).shape,
      title: z.string(),
      state: ChangeState,
      detail: z.string().default(''),
      commit: z.string().nullable().default(null),
      message: z.string().nullable().default(null).describe('The one that passed the hooks with that commit'),
      verified: z.boolean().default(false),
    },
    z.object({ id: z.string().nullable() }),
  ),
  'changes.note': internal.quick(
    "Add to the details of the change in one of the calling workflow's worktrees",
    TEAM,
    {
      root: z.string(),
      description: z.string().optional(),
      stage: z.enum(['gate', 'queue']).default('gate'),
      checks: z.array(ChangeCheck).optional(),
      setback: Setback.optional(),
    },
    Done,
  ),
}

export const events = [
  event('change.changed', { changeId: z.string(), state: ChangeState }),
  event('change.noted', { changeId: z.string() }),
  event('change.due', { changeId: z.string() }).meta(INTERNAL),
]
