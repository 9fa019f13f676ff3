import { z } from 'zod'

// What the runtime itself has seen of a piece of work. No model writes any of this.

export const CheckResult = z.object({
  command: z.string(),
  tree: z.string().describe('The git tree that it ran on, untracked files included'),
  exitCode: z.int().nullable().describe('Null if it was ended by a signal or ran out of time'),
  timedOut: z.boolean(),
  durationMs: z.int(),
  output: z.string().describe('The start and the end of what it printed'),
  stoppedFrom: z.array(z.string()).optional().describe('What the sandbox kept it from doing, if it failed for that'),
})

export const FileChange = z.object({
  path: z.string(),
  kind: z.enum(['added', 'modified', 'deleted', 'renamed']),
  from: z.string().optional().describe('The former path of a renamed file'),
  added: z.int(),
  removed: z.int(),
  summarised: z
    .enum(['generated', 'binary', 'large', 'encoding'])
    .optional()
    .describe('Why a line in brackets stands for its patch, if one does'),
})

export const Changes = z.object({
  files: z.array(FileChange).describe('The first 200'),
  total: z.int(),
  added: z.int(),
  removed: z.int(),
})

/** A reason why passing checks may prove less than they seem to. */
export const Concern = z.object({
  kind: z.enum([
    'empty-diff',
    'test-deleted',
    'test-skipped',
    'checks-changed',
    'conflict-markers',
    'diff-too-large',
    'secret',
    'outside-diff',
  ]),
  text: z.string(),
})

export const Evidence = z.object({
  tree: z.string(),
  checks: z.array(CheckResult),
  unstable: z.array(z.string()).describe('Files that the checks changed even on their second run'),
  changes: Changes,
  concerns: z.array(Concern),
})

export type CheckResult = z.infer<typeof CheckResult>
export type FileChange = z.infer<typeof FileChange>
export type Changes = z.infer<typeof Changes>
export type Concern = z.infer<typeof Concern>
export type Evidence = z.infer<typeof Evidence>
