import type { Client } from '../../client/client.ts'
import type { HubEvent } from '../../protocol/events.ts'
import type { Milestone } from '../../protocol/features/milestones/milestone.ts'
import { OfferNotices } from '../approvals/offer-notices.ts'
import { interruption } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { meant } from './control.ts'
import { showScreen } from './screen.ts'
import { showBoard } from './wording.ts'

const CLEAR_SCREEN = '\x1b[H\x1b[2J'

export async function status(shell: Shell, name: string | undefined, { once = false, wait = false }): Promise<void> {
  let milestone = await shell.call('milestones.get', { id: await meant(shell, name) })
  const isLive = shell.interactive && !once
  const draw = () => {
    process.stdout.write(`${CLEAR_SCREEN}${showScreen(milestone, process.stdout)}\n`)
  }
  if (milestone.active && (isLive || wait)) {
    const offers = new OfferNotices(shell)
    if (isLive) process.stdout.on('resize', draw)
    for await (milestone of boards(await shell.client(), milestone.id, interruption())) {
      if (!milestone.active) break
      if (isLive) draw()
      else await offers.show(({ root }) => root === milestone.root)
    }
    process.stdout.off('resize', draw)
    if (isLive) process.stdout.write(CLEAR_SCREEN)
  }
  shell.result(milestone, showBoard)
  if (wait && milestone.issues.some(({ stage }) => stage !== 'merged')) process.exitCode = 1
}

/** The milestone as it is, and again whenever it may have changed. It waits out a hub that is away. */
export async function* boards(client: Client, id: string, signal: AbortSignal): AsyncGenerator<Milestone> {
  const changesIt = (event: HubEvent) =>
    event.type === 'workflow.changed' ? event.workflowId === id : /^(approval|escalation)\./.test(event.type)
  const { seq } = await client.call('hub.info', {})
  try {
    yield await client.persist('milestones.get', { id }, signal)
    for await (const event of client.events({ after: seq, signal })) {
      if (changesIt(event)) yield await client.persist('milestones.get', { id }, signal)
    }
  } catch (error) {
    if (!signal.aborted) throw error
  }
}
