import { projectNames } from '../../../protocol/core/project-names.ts'
import type { operations } from '../../../protocol/features/watches/index.ts'
import type { Output } from '../../../protocol/operations.ts'
import { getChannel, join } from '../../core/channels/channels.ts'
import { ensureProject } from '../../core/channels/projects.ts'
import type { Feature } from '../../core/feature.ts'
import { chooseRunner } from '../../core/hosts/placement.ts'
import { getMember } from '../../core/members.ts'
import { type Caller, reads, type Scope, writes } from '../../core/scope.ts'
import { findDriven, runnerOf } from '../workflows/records.ts'
import { answerIfCommand, obey } from './commands.ts'
import { commanded, ensureDispatcher, findDispatcher, getDispatcher, viewDispatcher } from './dispatchers.ts'
import { addWatch, assertMayDrop, findWatch, removeWatch, toWatch, watchesOf } from './records.ts'
import { recordFailure, report } from './report.ts'

export const watches: Feature<typeof operations> = {
  operations: {
    'dispatchers.ensure': writes(async (tx, caller, { root, name, setup, on }) => {
      const { name: project } = await ensureProject(tx, caller, root, name)
      const known = await findDispatcher(tx, project)
      const stays = known && on === undefined && (await getMember(tx, known.runner_id)).archived_at === null
      const runnerId = stays ? known.runner_id : (await chooseRunner(tx, on)).member_id
      const row = await ensureDispatcher(tx, { project, root, runnerId, setup })
      await join(tx, await getChannel(tx, projectNames(project).leads), caller)
      return viewDispatcher(tx, row)
    }),

    'dispatchers.command': writes(async (tx, caller, { project, text }) => {
      const reply = await obey(tx, caller, project, text)
      return { reply, watches: (await watchesOf(tx, project)).map(toWatch) }
    }),

    'dispatchers.work': reads(async (scope, caller) => {
      const rows = await scope.db.selectFrom('dispatchers').selectAll().where('runner_id', '=', caller.id).execute()
      const work: Output<'dispatchers.work'> = []
      for (const row of rows) {
        const watches = (await watchesOf(scope, row.project)).map((watch) => {
          const { revision, failures, progress } = watch
          return { ...toWatch(watch), revision, failures, cursor: JSON.parse(progress) }
        })
        work.push({ ...(await viewDispatcher(scope, row)), watches })
      }
      return work
    }),

    'dispatchers.configure': writes(async (tx, caller, { project, setup }) => {
      const { root, runner_id } = await commanded(tx, caller, project)
      await ensureDispatcher(tx, { project, root, runnerId: runner_id, setup })
    }),

    'watches.add': writes(async (tx, caller, { project, ...wanted }) => {
      const { dispatcher, consumer } = await watching(tx, caller, project)
      return toWatch(await addWatch(tx, dispatcher, caller, { ...wanted, consumer }))
    }),

    'watches.remove': writes(async (tx, caller, { project, subject }) => {
      const { dispatcher, consumer } = await watching(tx, caller, project)
      const row = await findWatch(tx, project, subject)
      if (!row) return
      if (row.consumer !== consumer) assertMayDrop(caller, row)
      await removeWatch(tx, dispatcher, row)
    }),

    'watches.list': reads(async (scope, _caller, { project }) => (await watchesOf(scope, project)).map(toWatch)),

    'watches.report': writes(async (tx, caller, input) => {
      const polled = await current(tx, caller, input)
      if (polled) await report(tx, polled.dispatcher, polled.row, input)
      return { accepted: polled !== undefined }
    }),

    'watches.fail': writes(async (tx, caller, input) => {
      const polled = await current(tx, caller, input)
      if (polled) await recordFailure(tx, polled.dispatcher, polled.row, input.error)
    }),
  },
  afterSend: answerIfCommand,
  hintForName: (name) =>
    /-dispatcher$/i.test(name)
      ? "An owner starts a project's dispatcher by running `bullpen watch` in its directory. It then takes DMs."
      : undefined,
}

/** A workflow's driver may use the dispatchers of its own runner. Anyone else has to be allowed to command one. */
async function watching(scope: Scope, caller: Caller, project: string) {
  const workflow = await findDriven(scope, caller)
  const dispatcher = await getDispatcher(scope, project)
  const isOwn = workflow && (await runnerOf(scope, workflow)).member_id === dispatcher.runner_id
  if (isOwn) return { dispatcher, consumer: workflow.id }
  return { dispatcher: await commanded(scope, caller, project), consumer: undefined }
}

/** The watch that a poll was of, unless it has been removed, reported on or given to another runner since. */
async function current(scope: Scope, caller: Caller, { id, revision }: { id: string; revision: number }) {
  const row = await scope.db
    .selectFrom('watches')
    .selectAll()
    .where('id', '=', Number(/^w(\d{1,15})$/.exec(id)?.[1] ?? 0))
    .executeTakeFirst()
  if (row?.revision !== revision) return undefined
  const dispatcher = await getDispatcher(scope, row.project)
  return dispatcher.runner_id === caller.id ? { dispatcher, row } : undefined
}
