import { BullpenError } from '../../../protocol/core/errors.ts'
import { projectNames } from '../../../protocol/core/project-names.ts'
import type { Dispatcher, DispatcherSetup } from '../../../protocol/features/watches/watch.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { ensureChannel, join } from '../../core/channels/channels.ts'
import { addMember, findMember, getMember } from '../../core/members.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import type { DispatcherRow } from './tables.ts'

export interface NewDispatcher {
  /** The project's name in the hub. */
  project: string
  root: string
  /** The member id of the runner that has `root`. */
  runnerId: string
  setup: DispatcherSetup
}

/** Makes the project's dispatcher and its leads' channel, or updates where it runs and how it is set up. */
export async function ensureDispatcher(
  tx: Tx,
  { project, root, runnerId, setup }: NewDispatcher,
): Promise<DispatcherRow> {
  const names = projectNames(project)
  const known = await findDispatcher(tx, project)
  const member = known
    ? await getMember(tx, known.member_id)
    : await addMember(tx, { name: names.dispatcher, kind: 'service', role: 'member' })
  const changes = { root, runner_id: runnerId, setup: JSON.stringify(setup) }
  const row = { project, member_id: member.id, ...changes }
  await tx.db
    .insertInto('dispatchers')
    .values(row)
    .onConflict((conflict) => conflict.column('project').doUpdateSet(changes))
    .execute()
  await join(tx, await ensureChannel(tx, names.leads), member)
  return row
}

export function findDispatcher({ db }: Scope, project: string): Promise<DispatcherRow | undefined> {
  return db.selectFrom('dispatchers').selectAll().where('project', '=', project).executeTakeFirst()
}

export async function getDispatcher(scope: Scope, project: string): Promise<DispatcherRow> {
  const row = await findDispatcher(scope, project)
  if (row) return row
  const hint = 'An owner makes one by running `bullpen watch` in its directory.'
  throw new BullpenError('not_found', `The project "${project}" has no dispatcher.`, hint)
}

/** The dispatcher, for a member that may command it: an owner, its runner, or one on its list. */
export async function commanded(scope: Scope, member: MemberRow, project: string): Promise<DispatcherRow> {
  const row = await getDispatcher(scope, project)
  if (member.role === 'owner' || member.id === row.runner_id) return row
  const senders = setupOf(row).senders ?? [projectNames(project).lead]
  for (const sender of member.role === 'member' ? senders : []) {
    if ((await findMember(scope, sender))?.id === member.id) return row
  }
  const message = `Only ${['owners', ...senders].join(', ')} can command the dispatcher of ${project}.`
  throw new BullpenError('forbidden', message, "The list is `dispatcher_senders` in the project's settings.")
}

export function setupOf({ setup }: DispatcherRow): DispatcherSetup {
  return JSON.parse(setup) as DispatcherSetup
}

export async function viewDispatcher(scope: Scope, row: DispatcherRow): Promise<Dispatcher> {
  const { name } = await getMember(scope, row.member_id)
  return { project: row.project, name, root: row.root, setup: setupOf(row) }
}
