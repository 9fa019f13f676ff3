import * as approvals from './features/approvals/index.ts'
import * as attachments from './features/attachments/index.ts'
import * as audit from './features/audit/index.ts'
import * as bridges from './features/bridges/index.ts'
import * as browsers from './features/browsers/index.ts'
import * as changes from './features/changes/index.ts'
import * as comments from './features/comments/index.ts'
import * as decisions from './features/decisions/index.ts'
import * as edits from './features/edits/index.ts'
import * as escalations from './features/escalations/index.ts'
import * as experts from './features/experts/index.ts'
import * as grants from './features/grants/index.ts'
import * as handoffs from './features/handoffs/index.ts'
import * as memory from './features/memory/index.ts'
import * as milestones from './features/milestones/index.ts'
import * as notes from './features/notes/index.ts'
import * as overlaps from './features/overlaps/index.ts'
import * as presence from './features/presence/index.ts'
import * as recall from './features/recall/index.ts'
import * as recap from './features/recap/index.ts'
import * as retention from './features/retention/index.ts'
import * as runs from './features/runs/index.ts'
import * as schedules from './features/schedules/index.ts'
import * as skills from './features/skills/index.ts'
import * as spend from './features/spend/index.ts'
import * as supervision from './features/supervision/index.ts'
import * as tasks from './features/tasks/index.ts'
import * as turnRecords from './features/turn-records/index.ts'
import * as watches from './features/watches/index.ts'
import * as webhooks from './features/webhooks/index.ts'
import * as workflows from './features/workflows/index.ts'

/** The `operations` and `events` of each feature. Its settings are listed apart, since every command loads those. */
export const FEATURES = [
  approvals,
  attachments,
  audit,
  bridges,
  browsers,
  changes,
  comments,
  decisions,
  edits,
  escalations,
  experts,
  grants,
  handoffs,
  memory,
  milestones,
  notes,
  overlaps,
  presence,
  recall,
  recap,
  retention,
  runs,
  schedules,
  skills,
  spend,
  supervision,
  tasks,
  turnRecords,
  watches,
  webhooks,
  workflows,
] as const
