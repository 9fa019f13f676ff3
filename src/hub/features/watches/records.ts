import { BullpenError } from '../../../protocol/core/errors.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import { projectNames, repoLabel } from '../../../protocol/core/project-names.ts'
import { FORGE_KINDS, type Subject, spelt, type Watch } from '../../../protocol/features/watches/watch.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { audienceOf, TEAM } from '../../core/audience.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { setupOf } from './dispatchers.ts'
import type { DispatcherRow, WatchRow } from './tables.ts'

export interface NewWatch {
  subject: Subject
  channels: string[]
  /** The id of a workflow. */
  consumer?: string | undefined
}

const watchId = (row: WatchRow) => `w${row.id}`

/** GitHub's names are the same in any letter case. */
function keyOf(subject: Subject): string {
  return spelt({ ...subject, repo: subject.repo?.toLowerCase() ?? null })
}

export function watchesOf({ db }: Scope, project?: string): Promise<WatchRow[]> {
  const all = db.selectFrom('watches').selectAll().orderBy('id')
  return (project === undefined ? all : all.where('project', '=', project)).execute()
}

export function findWatch({ db }: Scope, project: string, subject: Subject): Promise<WatchRow | undefined> {
  return db
    .selectFrom('watches')
    .selectAll()
    .where('project', '=', project)
    .where('key', '=', keyOf(subject))
    .executeTakeFirst()
}

export async function addWatch(tx: Tx, dispatcher: DispatcherRow, by: MemberRow, wanted: NewWatch): Promise<WatchRow> {
  const { project } = dispatcher
  const { subject } = wanted
  assertWatchable(dispatcher, subject)
  const known = await findWatch(tx, project, subject)
  const changes = {
    channels: JSON.stringify(distinct([...(known ? channelsOf(known) : []), ...wanted.channels])),
    consumer: wanted.consumer ?? known?.consumer ?? null,
    revision: (known?.revision ?? 0) + 1,
    // A workflow that takes a watch over has heard nothing of it yet.
    progress: known && (wanted.consumer ?? known.consumer) === known.consumer ? known.progress : 'null',
  }
  const row: WatchRow = known
    ? { ...known, ...changes }
    : {
        ...{ id: tx.nextSeq(), project, key: keyOf(subject), ...subject, ...changes, added_by: by.id },
        ...{ repo_in_names: await repoInNames(tx, dispatcher, subject.repo) },
        ...{ failures: 0, error: null },
      }
  if (known) await updateWatch(tx, known, changes)
  else await tx.db.insertInto('watches').values(row).execute()
  tx.emit({ type: 'watch.added', project, watchId: watchId(row) }, audienceOf(TEAM, dispatcher.runner_id))
  return row
}

export async function updateWatch(tx: Tx, row: WatchRow, changes: Partial<WatchRow>): Promise<void> {
  await tx.db.updateTable('watches').set(changes).where('id', '=', row.id).execute()
}

export async function removeWatch(tx: Tx, dispatcher: DispatcherRow, row: WatchRow): Promise<void> {
  await tx.db.deleteFrom('watches').where('id', '=', row.id).execute()
  tx.emit(
    { type: 'watch.removed', project: row.project, watchId: watchId(row) },
    audienceOf(TEAM, dispatcher.runner_id),
  )
}

export function assertMayDrop(member: MemberRow, row: WatchRow): void {
  if (row.consumer === null || member.role === 'owner') return
  throw new BullpenError('forbidden', `${row.consumer} depends on that watch, so only an owner can drop it.`)
}

function assertWatchable(dispatcher: DispatcherRow, { kind, target }: Subject): void {
  if (![...FORGE_KINDS, ...setupOf(dispatcher).sources].includes(kind))
    throw new BullpenError('invalid_input', `The dispatcher has no source "${kind}".`)
  if ((kind === 'issue' || kind === 'pr') && !/^[1-9]\d{0,6}$/.test(target))
    throw new BullpenError('invalid_input', `"${target}" is not the number of an issue or a pull request.`)
}

/** Nothing for the project's one repository. Where two owners have one of the same name, the second's owner is added. */
async function repoInNames(scope: Scope, dispatcher: DispatcherRow, repo: string | null): Promise<string | null> {
  const setup = setupOf(dispatcher)
  const isThis = (other: string | null) => other?.toLowerCase() === repo?.toLowerCase()
  if (repo === null || (!setup.multiRepo && isThis(setup.repo))) return null
  const others = await watchesOf(scope, dispatcher.project)
  const isTaken = others.some((other) => other.repo_in_names === repoLabel(repo))
  const label = repoLabel(isTaken ? repo.replace('/', '-') : repo)
  return others.find((other) => isThis(other.repo))?.repo_in_names ?? label
}

export function channelsOf(row: WatchRow): string[] {
  return JSON.parse(row.channels) as string[]
}

/** The issues' channels and then the watch's own, or with neither the leads'. */
export function destinations(row: WatchRow, issues: number[]): string[] {
  const names = projectNames(row.project, row.repo_in_names)
  const all = distinct([...issues.map(names.channel), ...channelsOf(row)])
  return all.length > 0 ? all : [names.leads]
}

function distinct(channels: string[]): string[] {
  return [...new Map(channels.map((channel) => [nameKey(channel), channel])).values()]
}

export function toWatch(row: WatchRow): Watch {
  const { project, kind, repo, target, consumer, error } = row
  return { id: watchId(row), project, kind, repo, target, channels: channelsOf(row), consumer, error }
}
