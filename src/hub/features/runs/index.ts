import { BullpenError } from '../../../protocol/core/errors.ts'
import type { operations } from '../../../protocol/features/runs/index.ts'
import type { Run } from '../../../protocol/features/runs/run.ts'
import type { Feature } from '../../core/feature.ts'
import { type Call, reads, writes } from '../../core/scope.ts'
import { command, untilObeyed } from '../workflows/records.ts'
import { getRun, progressOf, selectRuns, setupOf, viewRun } from './records.ts'
import { resume } from './resume.ts'
import { start } from './start.ts'
import { completedRun, goOnAtWord, throughRun } from './talk.ts'

export const runs: Feature<typeof operations> = {
  operations: {
    'runs.start': start,
    'runs.get': reads(async (scope, _caller, { id }) => viewRun(scope, await getRun(scope, id))),
    'runs.list': reads(async (scope, _caller, { before, limit }) => {
      const newest = selectRuns(scope).limit(limit)
      const rows = await (before ? newest.where('seq', '<', (await getRun(scope, before)).seq) : newest).execute()
      return Promise.all(rows.map((row) => viewRun(scope, row)))
    }),
    'runs.hosted': reads(async (scope, caller) => {
      const hosts = scope.db.selectFrom('hosts').select('id').where('member_id', '=', caller.id)
      const runs = selectRuns(scope).clearSelect().select(['id', 'setup', 'activity']).where('host_id', 'in', hosts)
      return (await runs.execute()).map((row) => ({
        id: row.id,
        checkout: setupOf(row).checkout,
        isFinished: row.activity === 'ended',
      }))
    }),
    'runs.resume': writes(async (tx, _caller, { id, ...more }) =>
      viewRun(tx, await resume(tx, await getRun(tx, id), more)),
    ),
    'runs.interrupt': (call, { id }) => stop(call, id, 'interrupt'),
    'runs.cancel': (call, { id }) => stop(call, id, 'cancel'),
  },
  suggestRecipient: completedRun,
  adjustWakes: throughRun,
  afterSend: goOnAtWord,
}

async function stop(call: Call, prefix: string, name: 'interrupt' | 'cancel'): Promise<Run> {
  const stopped = await call.write(async (tx) => {
    const row = await getRun(tx, prefix)
    if (name === 'cancel' && row.activity === 'ended' && progressOf(row).status === 'completed') {
      throw new BullpenError('conflict', `The run ${row.id} is completed, so there is nothing to cancel.`)
    }
    const applies = name === 'cancel' ? row.activity !== 'ended' : row.activity === 'active'
    if (applies) await command(tx, row, name, call.caller.name)
    return row
  })
  await untilObeyed(call, stopped, async (scope) => (await getRun(scope, stopped.id)).activity !== 'active')
  return viewRun(call.read(), await getRun(call.read(), stopped.id))
}
