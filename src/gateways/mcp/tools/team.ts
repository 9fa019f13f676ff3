import { z } from 'zod'
import type { Agent } from '../../../protocol/core/agent.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { HarnessName, Permissions } from '../../../protocol/core/fields.ts'
import { parseInput } from '../../../protocol/core/parse.ts'
import type { Member } from '../tool.ts'
import { required, text, tool } from '../tool.ts'
import { answerComment, listChanges, offerChange, readDiff, reviewChange } from './team-changes.ts'

function showAgent({ name, harness, status, role, tags, spawnedBy, branch }: Agent): string {
  const facts = [
    harness,
    status,
    role && `role ${quote(role)}`,
    tags.length > 0 && `tags ${tags.map(quote).join(' ')}`,
    branch && `branch ${quote(branch)}`,
    spawnedBy && `spawned by ${spawnedBy}`,
  ]
  return `${name} (${facts.filter(Boolean).join(', ')})`
}

async function proposeSchedule(member: Member, when: string, text: string): Promise<string> {
  const { me } = await member.call('hub.info', {})
  const { id } = await member.call('schedules.add', { when, send: { to: `@${me.name}`, text } })
  return `Proposed ${id}. Once an owner has approved it, you are sent that text at those times.`
}

/** Listed as plain text, which is shorter. A wrong value is refused with the right ones. */
const Choices = z.object({ harness: HarnessName.optional(), permissions: Permissions.optional() })

export const team = tool(
  'team',
  'List, spawn or stop agents. Offer, diff, review work. Schedule a task (name: cron).',
  {
    action: z.enum(['list', 'spawn', 'stop', 'diff', 'offer', 'approve', 'reject', 'answer', 'schedule']),
    name: text,
    text,
    commit: text,
    role: text,
    harness: text,
    model: text,
    permissions: text,
    worktree: z.boolean().optional(),
  },
  async (member, { action, name: given, text, commit, role, model, worktree, ...choices }) => {
    if (action === 'list') return (await member.call('agents.list', {})).map(showAgent).join('\n') || 'No agents.'
    if (action === 'diff' && given === undefined) return listChanges(member)
    if (action === 'offer') return offerChange(member, text, given)
    const name = required(given, 'name')
    if (action === 'answer') return answerComment(member, name, required(text, 'text'))
    if (action === 'schedule') return proposeSchedule(member, name, required(text, 'text'))
    if (action === 'diff') return readDiff(member, name, text)
    if (action === 'approve' || action === 'reject')
      return reviewChange(member, {
        ref: name,
        commit: required(commit, 'commit'),
        approved: action === 'approve',
        text,
      })
    if (action === 'stop') return showAgent(await member.call('agents.stop', { name }))
    const chosen = parseInput(Choices, choices, 'team')
    const agent = await member.call('agents.spawn', { name, role, model, worktree, ...chosen })
    const ready = `${showAgent(agent)} is ready in ${agent.cwd}, with the permissions "${agent.permissions}".`
    return [ready, ...agent.warnings].join('\n')
  },
)
