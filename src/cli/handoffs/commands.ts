import type { Command } from 'commander'
import { pause } from '../../lib/signals.ts'
import { HARNESS_NAMES } from '../../protocol/core/choices.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { HarnessName } from '../../protocol/core/fields.ts'
import type { Handoff } from '../../protocol/features/handoffs/handoff.ts'
import { choiceOption } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'

const POLL_MS = 250

export function addHandoffCommand(program: Command, shell: Shell): void {
  program
    .command('handoff')
    .description('have an agent write a handoff, and a fresh session or another agent go on from it')
    .argument('<name>')
    .option('--to <name>', 'the agent that takes over its inbox and tasks; the first is stopped')
    .addOption(choiceOption('--harness <harness>', 'the harness of the fresh session', HARNESS_NAMES).conflicts('to'))
    .option('--no-wait', 'return at once, not when the successor has the briefing')
    .action(async (name: string, { wait, ...successor }: { to?: string; harness?: HarnessName; wait: boolean }) => {
      const requested = await shell.call('handoffs.request', { name, ...successor })
      const handoff = wait ? await follow(shell, requested) : requested
      if (handoff.state === 'abandoned') {
        throw new BullpenError(
          'conflict',
          `${handoff.to} could not take over.`,
          `See \`bullpen read ${handoff.threadId}\`.`,
        )
      }
      if (handoff.stalled) await assertStarted(shell, handoff)
      shell.result(handoff, progress)
    })
}

async function follow(shell: Shell, requested: Handoff): Promise<Handoff> {
  let handoff = requested
  let shown: Handoff['state'] | undefined
  while ((handoff.state === 'writing' || handoff.state === 'offered') && !handoff.stalled) {
    if (handoff.state !== shown) shell.note(progress(handoff))
    shown = handoff.state
    await pause(POLL_MS)
    handoff = await shell.call('handoffs.get', { id: handoff.id })
  }
  return handoff
}

async function assertStarted(shell: Shell, { to, threadId }: Handoff): Promise<void> {
  const successor = (await shell.call('agents.list', {})).find(({ name }) => name === to)
  if (successor?.status !== 'failed') return
  const hint = `The handoff in ${threadId} and the inbox are kept. To try again: \`bullpen spawn ${to}\`, on any --harness.`
  throw new BullpenError('harness_unavailable', `${to} did not start. ${successor.detail}`, hint)
}

function progress({ from, to, harness, state, threadId, source, waitingFor }: Handoff): string {
  if (state === 'writing') return `${from} is asked to write its handoff into ${threadId} (${waitingFor}).`
  const successor = to === from ? `a fresh session of ${to}${harness ? ` on ${harness}` : ''}` : to
  const origin = source === 'store' ? 'built from the store' : `written by ${from}`
  const outcome = state === 'claimed' ? `has been claimed by ${successor}` : `waits for ${successor}: ${waitingFor}`
  return `The handoff in ${threadId}, ${origin}, ${outcome}.`
}
