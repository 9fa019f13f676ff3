import type { Feature } from './core/feature.ts'
import { approvals } from './features/approvals/index.ts'
import { attachments } from './features/attachments/index.ts'
import { audit } from './features/audit/index.ts'
import { bridges } from './features/bridges/index.ts'
import { browsers } from './features/browsers/index.ts'
import { changes } from './features/changes/index.ts'
import { comments } from './features/comments/index.ts'
import { decisions } from './features/decisions/index.ts'
import { edits } from './features/edits/index.ts'
import { escalations } from './features/escalations/index.ts'
import { experts } from './features/experts/index.ts'
import { grants } from './features/grants/index.ts'
import { handoffs } from './features/handoffs/index.ts'
import { memory } from './features/memory/index.ts'
import { milestones } from './features/milestones/index.ts'
import { notes } from './features/notes/index.ts'
import { overlaps } from './features/overlaps/index.ts'
import { presence } from './features/presence/index.ts'
import { recall } from './features/recall/index.ts'
import { recap } from './features/recap/index.ts'
import { retention } from './features/retention/index.ts'
import { runs } from './features/runs/index.ts'
import { schedules } from './features/schedules/index.ts'
import { skills } from './features/skills/index.ts'
import { spend } from './features/spend/index.ts'
import { supervision } from './features/supervision/index.ts'
import { tasks } from './features/tasks/index.ts'
import { turnRecords } from './features/turn-records/index.ts'
import { watches } from './features/watches/index.ts'
import { webhooks } from './features/webhooks/index.ts'
import { workflows } from './features/workflows/index.ts'

/**
 * The core runs each hook in this order. It matters in four places: "@name abort" is a command before it can be an answer
 * to an approval, a run redirects wakes before workflows filter them and milestones limit their rights, comments are those of the
 * change that was added to a briefing before, and webhooks erase
 * last, since they rebuild their outbox from the others' events.
 */
export const FEATURES: readonly Feature[] = [
  supervision,
  approvals,
  grants,
  runs,
  workflows,
  milestones,
  changes,
  comments,
  turnRecords,
  recap,
  audit,
  schedules,
  bridges,
  memory,
  watches,
  experts,
  spend,
  escalations,
  handoffs,
  tasks,
  decisions,
  notes,
  recall,
  overlaps,
  skills,
  presence,
  browsers,
  attachments,
  edits,
  retention,
  webhooks,
]
