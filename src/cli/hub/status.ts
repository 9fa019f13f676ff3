import { count } from '../../lib/text.ts'
import { onCode } from '../../protocol/core/errors.ts'
import type { StoredGrant } from '../../protocol/core/grant.ts'
import { loadNeeds } from '../../ui/model/need-sources.ts'
import { hubUrl } from '../shell/connect.ts'
import type { Shell } from '../shell/shell.ts'
import { showAgents } from '../shell/wording.ts'

export async function statusOf(shell: Shell) {
  const { version, me } = await shell.call('hub.info', {})
  const [agents, approvals, escalations, inbox, unread, unsandboxed, needs] = await Promise.all([
    shell.call('agents.list', {}),
    shell.call('approvals.list', {}),
    shell.call('escalations.list', {}),
    shell.call('inbox.list', { limit: 1000 }),
    shell.call('messages.unread', {}),
    consents(shell),
    loadNeeds(await shell.client(), me),
  ])
  const url = await hubUrl(shell)
  const listed = new Set([...approvals, ...escalations].map(({ id }) => id))
  const others = needs.filter(({ id }) => !listed.has(id)).map(({ id, from, title }) => ({ id, from, title }))
  return { url, version, me, agents, approvals, escalations, others, inbox: inbox.length, unread, unsandboxed }
}

/** A hub of 0.1.0 has no grants, and is still running after an upgrade until it is restarted. */
async function consents(shell: Shell): Promise<StoredGrant[]> {
  const grants = await shell.call('grants.list', {}).catch(onCode(['not_found', 'forbidden'], () => []))
  return grants.filter(({ kind }) => kind === 'unsandboxed')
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
    ...others.map(({ from, title }) => `${from} ${title}`),
    inbox > 0 && `${count(inbox, 'message')} for you: bullpen inbox`,
    unread.length > 0 && `Unread: ${unread.map((place) => `${place.in} ${place.count}`).join(', ')}`,
  ].filter(Boolean)
  const heading = [`Bullpen ${version} at ${url}. You are ${me.name}.`, ...unsandboxed.map(showConsent)]
  return [heading.join('\n'), showAgents(agents), needsYou.join('\n')].filter(Boolean).join('\n\n')
}
