import { z } from 'zod'
import { quote } from '../../../protocol/core/envelope.ts'
import { type Task, UNFINISHED } from '../../../protocol/features/tasks/task.ts'
import { required, text, tool } from '../tool.ts'

const PAGE = 50

function showTask({ id, title, state, owner, channel, blockedBy, ready }: Task): string {
  const facts = [
    ready ? 'ready' : state,
    owner && `owner ${owner}`,
    blockedBy.length > 0 && `blocked by ${blockedBy.join(' ')}`,
  ]
  return `${id} ${quote(title)} in ${channel} (${facts.filter(Boolean).join(', ')})`
}

function showInFull(task: Task): string {
  const { body, note, author, needs } = task
  const lines = [
    `${showTask(task)} by ${author}`,
    needs.length > 0 && `Needs: ${needs.join(' ')}`,
    body && `Text: ${quote(body)}`,
    note && `Note: ${quote(note)}`,
  ]
  return lines.filter(Boolean).join('\n')
}

export const tasks = tool(
  'tasks',
  'The shared task board. Claim a task before you work on it; with no id, claim takes the next ready one. submit asks its author to check it.',
  {
    action: z.enum(['list', 'ready', 'add', 'update', 'claim', 'release', 'submit', 'reject', 'finish', 'cancel']),
    id: text,
    title: text,
    text,
    needs: z.array(z.string()).optional(),
    owner: text,
    channel: text,
  },
  async (member, { action, id, title, text, needs, owner, channel }) => {
    switch (action) {
      case 'list':
      case 'ready': {
        if (id) return showInFull(await member.call('tasks.get', { id }))
        const filter = { channel, owner, states: UNFINISHED, ready: action === 'ready' }
        const found = await member.call('tasks.list', { ...filter, limit: PAGE + 1 })
        const more = found.length > PAGE ? ['There are more: narrow it by channel or owner.'] : []
        return [...found.slice(0, PAGE).map(showTask), ...more].join('\n') || 'No tasks.'
      }
      case 'add':
        return showTask(
          await member.call('tasks.create', { title: required(title, 'title'), body: text, needs, owner, channel }),
        )
      case 'update':
        return showTask(await member.call('tasks.update', { id: required(id, 'id'), title, body: text, needs }))
      case 'claim':
        return showInFull(await member.call('tasks.claim', { id, channel, member: owner }))
      default:
        return showTask(await member.call(`tasks.${action}`, { id: required(id, 'id'), note: text }))
    }
  },
)
