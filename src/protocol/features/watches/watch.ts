import { z } from 'zod'
import { ChannelName, Id, Line, MemberName, Text } from '../../core/fields.ts'
import { Check, Remark, RepoName } from '../forges/forge.ts'

export const FORGE_KINDS = ['issue', 'pr', 'repo', 'new-issues', 'new-prs'] as const

/** What is watched. */
export const Subject = z.object({
  kind: Id.describe(`One of ${FORGE_KINDS.join(', ')}, or the name of another source`),
  repo: RepoName.nullable().describe('Null for the local forge and for other sources'),
  target: Line.describe('A number; "BRANCH", "BRANCH:PATH" or ":PATH"; what another source takes; or nothing'),
})

export const Watch = Subject.extend({
  id: z.string(),
  project: z.string(),
  channels: z.array(z.string()).describe("Where it posts, besides the issue's channel"),
  consumer: z.string().nullable().describe('The workflow that gets its events, and alone decides who is woken'),
  error: z.string().nullable().describe('Why the last poll failed'),
})

/** What a dispatcher needs of its project's settings in order to take commands. */
export const DispatcherSetup = z.object({
  repo: RepoName.nullable().describe('The repository that commands mean by default; null where there is none'),
  multiRepo: z.boolean(),
  senders: z.array(MemberName).max(100).nullable().describe('Who besides owners may command it; null for the lead'),
  sources: z.array(Id).max(100),
})

export const Dispatcher = z.object({
  project: z.string(),
  name: z.string(),
  root: z.string(),
  setup: DispatcherSetup,
})

export const Actor = z.enum(['worker', 'reviewer', 'lead'])

const type = <T extends string, S extends z.ZodRawShape>(name: T, shape: S) =>
  z.object({ type: z.literal(name), ...shape })
const head = z.string()

export const WatchEvent = z.discriminatedUnion('type', [
  type('started', { state: z.string(), remarks: z.int().describe('How many there were before the watch') }),
  type('ci', { head, state: z.enum(['none', 'passed', 'failed']), failed: z.array(Check) }),
  type('conflict', { head, base: z.string() }),
  type('resolved', { head }),
  type('pushed', { head }),
  type('remark', { remark: Remark }),
  type('draft', {}),
  type('ready', {}),
  type('merged', { head, base: z.string(), commit: z.string().nullable() }),
  type('closed', {}),
  type('reopened', {}),
  type('labels', { added: z.array(z.string()), removed: z.array(z.string()) }),
  type('commits', { branch: z.string(), total: z.int(), lines: z.array(z.string()) }),
  type('opened', {
    number: z.int(),
    title: z.string(),
    author: z.string(),
    url: z.string().nullable(),
    trusted: z.boolean(),
  }),
  type('other', { text: Text, trusted: z.boolean(), wake: Actor.nullable() }),
])

/** The input of the command `watch`, by which a workflow hears of its watches. */
export const WatchSignal = z.object({ subject: Subject, event: WatchEvent })

export const WatchChannels = z.array(ChannelName).max(16)

export type WatchSignal = z.infer<typeof WatchSignal>
export type Subject = z.infer<typeof Subject>
export type Watch = z.infer<typeof Watch>
export type DispatcherSetup = z.infer<typeof DispatcherSetup>
export type Dispatcher = z.infer<typeof Dispatcher>
export type Actor = z.infer<typeof Actor>
export type WatchEvent = z.infer<typeof WatchEvent>

/** A subject as it is written after `watch`. */
export function spelt({ kind, repo, target }: Subject): string {
  const words =
    kind === 'repo'
      ? [kind, `${repo ?? '.'}${target && !target.startsWith(':') ? '@' : ''}${target}`]
      : [kind === 'issue' ? '' : kind, target, repo]
  return words.filter(Boolean).join(' ')
}
