import { toName } from '../../../protocol/core/names.ts'
import type { Project } from '../../../protocol/core/records.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { OWNERS } from '../audience.ts'
import type { Scope, Tx } from '../scope.ts'
import { ensureChannel, findChannel, getChannel, join } from './channels.ts'

/** Finds or makes the project at `root`, and puts the owner who asked into its channel. */
export async function ensureProject(tx: Tx, owner: MemberRow, root: string, wanted: string): Promise<Project> {
  const known = await tx.db.selectFrom('projects').select('name').where('root', '=', root).executeTakeFirst()
  const name = known?.name ?? (await freeName(tx, toName(wanted, 'project')))
  const channel = known ? await getChannel(tx, `#${name}`) : await ensureChannel(tx, `#${name}`)
  const first = await tx.db.selectFrom('projects').select('root').orderBy('seq').limit(1).executeTakeFirst()
  const project = { name, root, channel: channel.name, first: !first || first.root === root }
  if (!known) {
    const seq = tx.nextSeq()
    await tx.db.insertInto('projects').values({ root, name, channel_id: channel.id, seq }).execute()
    tx.emit({ type: 'project.created', project }, OWNERS, seq)
  }
  await join(tx, channel, owner)
  return project
}

/** Two repositories can have one name; their channels must not. */
async function freeName(scope: Scope, base: string): Promise<string> {
  for (let number = 1; ; number++) {
    const name = number === 1 ? base : `${base}-${number}`
    if (!(await findChannel(scope, `#${name}`))) return name
  }
}
