import type { ChangeAtWork } from '../../../protocol/features/changes/change.ts'
import type { operations } from '../../../protocol/features/changes/index.ts'
import type { Claimed } from '../../../protocol/hosting.ts'
import { prepared } from '../../../store/prepared.ts'
import type { MemberRow, TurnRow } from '../../../store/schema.ts'
import type { Feature } from '../../core/feature.ts'
import { findAgent } from '../../core/hosts/agents.ts'
import { reads, type Scope, type Tx, writes } from '../../core/scope.ts'
import { note } from './details.ts'
import { eraseFromChanges } from './erase.ts'
import { agentsChange, findMeant, getMeant, worktreeOf } from './find.ts'
import { applyRun, drop, land } from './land.ts'
import { diff, list, serve } from './look.ts'
import { content, markViewed, patches } from './looks.ts'
import { alertRunner, placeOf, progressOf, selectChanges, UNFINISHED, viewChange } from './records.ts'
import { recordReview } from './reviews.ts'
import { due, follow, report } from './runner.ts'
import { show } from './show.ts'
import type { ChangeRow } from './tables.ts'
import { offer, revise } from './talk.ts'

export const changes: Feature<typeof operations> = {
  operations: {
    'changes.list': list,
    'changes.get': writes(async (tx, _caller, { ref }) => viewChange(tx, await getMeant(tx, ref))),
    'changes.show': show,
    'changes.diff': diff,
    'changes.patches': patches,
    'changes.content': content,
    'changes.viewed': writes(markViewed),
    'changes.serve': serve,
    'changes.land': land,
    'changes.revise': writes(async (tx, caller, input) => {
      const { change } = await findMeant(tx, input.ref)
      if (change)
        await recordReview(tx, change, {
          by: caller.name,
          isAgent: false,
          verdict: 'request-changes',
          text: input.text,
        })
      return revise(tx, caller, input)
    }),
    'changes.drop': drop,
    'changes.offer': writes(offer),

    'runs.apply': applyRun,
    'changes.due': reads(due),
    'changes.report': writes(report),
    'changes.follow': writes(follow),
    'changes.note': writes(note),
  },
  turnStarted: openForTask,
  afterTurn: resumeWork,
  brief: withChange,
  erase: eraseFromChanges,
}

/** The newest are enough to warn of, and each costs a wake a look at its files. */
const OTHERS_COMPARED = 50

const unfinished = prepared((db, _: object) =>
  selectChanges({ db }).where('state', 'in', UNFINISHED).orderBy('id', 'desc'),
)
const dueOf = prepared((db, { memberId }: { memberId: string }) =>
  selectChanges({ db }).where('due', '=', 1).where('member_id', '=', memberId),
)

async function openForTask(tx: Tx, turn: TurnRow): Promise<void> {
  const agent = turn.rights === 'write' ? await findAgent(tx, turn.member_id) : undefined
  if (agent) await agentsChange(tx, agent)
}

async function resumeWork(tx: Tx, memberId: string): Promise<void> {
  for (const row of await dueOf(tx.db, { memberId })) await alertRunner(tx, row)
}

async function withChange(scope: Scope, member: MemberRow, claimed: Claimed, opens: boolean): Promise<Claimed> {
  const all = opens ? await unfinished(scope.db, {}) : []
  const authored = all.filter((row) => (row.member_id ? row.member_id === member.id : row.author === member.name))
  const agent = authored.length > 0 ? await findAgent(scope, member.id) : undefined
  const root = agent && (worktreeOf(agent)?.root ?? agent.checkout)
  const own = authored.find((row) => row.root === root)
  if (!own) return claimed
  const others = all.filter((row) => row !== own && row.host_id === own.host_id).slice(0, OTHERS_COMPARED)
  const change = {
    ...(await placeOf(scope, own)),
    takesIn: claimed.turn?.rights === 'write' ? takesIn(own) : 'never',
    followsDrop: progressOf(own).followsDrop ?? false,
    others: await Promise.all(others.map((row) => placeOf(scope, row))),
  } satisfies ChangeAtWork
  return { ...claimed, change }
}

/** A workflow keeps its own worktree current, since its results are bound to trees. */
function takesIn(row: ChangeRow): ChangeAtWork['takesIn'] {
  if (row.workflow_id || row.due) return 'never'
  return progressOf(row).mustMerge ? 'always' : 'if-clean'
}
