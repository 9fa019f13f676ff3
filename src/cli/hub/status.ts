import { count } from '../../lib/text.ts'
import type { Agent } from '../../protocol/core/agent.ts'
import { onCode } from '../../protocol/core/errors.ts'
import type { StoredGrant } from '../../protocol/core/grant.ts'
import type { PlanUse } from '../../protocol/core/usage.ts'
import { describePlan } from '../../protocol/features/spend/wording.ts'
import type { Vitals } from '../../protocol/features/supervision/supervision.ts'
import { loadNeeds } from '../../ui/model/need-sources.ts'
import { headingOf } from '../../ui/model/needs.ts'
import { hubUrl } from '../shell/connect.ts'
import type { Shell } from '../shell/shell.ts'
import { showAgents } from '../shell/wording.ts'

export async function statusOf(shell: Shell) {
  const { version, me } = await shell.call('hub.info', {})
  const [agents, approvals, escalations, inbox, unread, unsandboxed, needs, vitals] = await Promise.all([
    shell.call('agents.list', {}),
    shell.call('approvals.list', {}),
    shell.call('escalations.list', {}),
    shell.call('inbox.list', { limit: 1000 }),
    shell.call('messages.unread', {}),
    consents(shell),
    loadNeeds(await shell.client(), me),
    shell.call('agents.vitals', {}),
  ])
  const url = await hubUrl(shell)
  const listed = new Set([...approvals, ...escalations].map(({ id }) => id))
  const others = needs.filter(({ id }) => !listed.has(id)).map(({ id, from, title }) => ({ id, from, title }))
  const payers = payersOf(agents, vitals)
  return { url, version, me, agents, payers, approvals, escalations, others, inbox: inbox.length, unread, unsandboxed }
}

/** A hub of 0.1.0 has no grants, and is still running after an upgrade until it is restarted. */
async function consents(shell: Shell): Promise<StoredGrant[]> {
  const grants = await shell.call('grants.list', {}).catch(onCode(['not_found', 'forbidden'], () => []))
  return grants.filter(({ kind }) => kind === 'unsandboxed')
}

/** The agents by who pays for them, with how much of that plan is used. */
function payersOf(agents: Agent[], vitals: Vitals[]) {
  const payers = new Map<string, { signIn: string; plan: PlanUse | null; agents: string[] }>()
  for (const { id, name, harness, signIn } of agents) {
    if (!signIn) continue
    const known = payers.get(`${harness} ${signIn}`)
    const plan = known?.plan ?? vitals.find((one) => one.id === id)?.plan ?? null
    payers.set(`${harness} ${signIn}`, { signIn, plan, agents: [...(known?.agents ?? []), name] })
  }
  return [...payers.values()]
}

function showConsent({ id, root, value, createdBy }: StoredGrant): string {
  const consent = `${root} runs with no sandbox on ${value} while none works there, by ${createdBy}'s consent.`
  return `${consent} To end that: bullpen grant remove ${id}`
}

export function showStatus(status: Awaited<ReturnType<typeof statusOf>>): string {
  const { url, version, me, agents, approvals, escalations, others, inbox, unread, unsandboxed } = status
  const needsYou = [
    approvals.length > 0 && `${count(approvals.length, 'approval')} to answer: bullpen approvals`,
    escalations.length > 0 && `${count(escalations.length, 'escalation')} to decide: bullpen escalations`,
    ...others.map(headingOf),
    inbox > 0 && `${count(inbox, 'message')} for you: bullpen inbox`,
    unread.length > 0 && `Unread: ${unread.map((place) => `${place.in} ${place.count}`).join(', ')}`,
  ].filter(Boolean)
  const heading = [`Bullpen ${version} at ${url}. You are ${me.name}.`, ...unsandboxed.map(showConsent)]
  const paid = status.payers.map(
    ({ signIn, plan, agents }) =>
      `${agents.join(', ')}: paid for by ${signIn}.${plan ? ` Used: ${describePlan(plan)}.` : ''}`,
  )
  return [heading.join('\n'), showAgents(agents), paid.join('\n'), needsYou.join('\n')].filter(Boolean).join('\n\n')
}
