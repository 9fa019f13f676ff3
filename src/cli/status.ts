import { count } from '../protocol/text.ts'
import { hubUrl } from './connect.ts'
import type { Shell } from './shell.ts'
import { showAgents } from './wording.ts'

export async function statusOf(shell: Shell) {
  const { version, me } = await shell.call('hub.info', {})
  const [agents, approvals, escalations, inbox, unread] = await Promise.all([
    shell.call('agents.list', {}),
    shell.call('approvals.list', {}),
    shell.call('escalations.list', {}),
    shell.call('inbox.list', { limit: 1000 }),
    shell.call('messages.unread', {}),
  ])
  const url = await hubUrl({ env: shell.env, home: shell.home, cwd: shell.cwd, warn: () => undefined })
  return { url, version, me, agents, approvals, escalations, inbox: inbox.length, unread }
}

export function showStatus({
  url,
  version,
  me,
  agents,
  approvals,
  escalations,
  inbox,
  unread,
}: Awaited<ReturnType<typeof statusOf>>): string {
  const needsYou = [
    approvals.length > 0 && `${count(approvals.length, 'approval')} to answer: bullpen approvals`,
    escalations.length > 0 && `${count(escalations.length, 'escalation')} to decide: bullpen escalations`,
    inbox > 0 && `${count(inbox, 'message')} for you: bullpen inbox`,
    unread.length > 0 && `Unread: ${unread.map((place) => `${place.in} ${place.count}`).join(', ')}`,
  ].filter(Boolean)
  return [`Bullpen ${version} at ${url}. You are ${me.name}.`, showAgents(agents), needsYou.join('\n')]
    .filter(Boolean)
    .join('\n\n')
}
