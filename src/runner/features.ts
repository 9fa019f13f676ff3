import type { RunnerFeature } from './core/feature.ts'
import { approvals } from './features/approvals/index.ts'
import { attachments } from './features/attachments/index.ts'
import { changes } from './features/changes/index.ts'
import { comments } from './features/comments/index.ts'
import { decisions } from './features/decisions/index.ts'
import { edits } from './features/edits/index.ts'
import { handoffs } from './features/handoffs/index.ts'
import { memory } from './features/memory/index.ts'
import { overlaps } from './features/overlaps/index.ts'
import { recall } from './features/recall/index.ts'
import { skills } from './features/skills/index.ts'
import { spend } from './features/spend/index.ts'
import { supervision } from './features/supervision/index.ts'
import { traces } from './features/traces/index.ts'
import { turnRecords } from './features/turn-records/index.ts'
import { worktrees } from './features/worktrees/index.ts'

/** The features of runners and terminals. Their sections come in this order in a briefing. */
export const FEATURES: readonly RunnerFeature[] = [
  approvals,
  spend,
  supervision,
  recall,
  memory,
  skills,
  handoffs,
  overlaps,
  decisions,
  worktrees,
  changes,
  comments,
  attachments,
  edits,
  turnRecords,
  traces,
]
