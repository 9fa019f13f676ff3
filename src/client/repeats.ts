import type { OperationName } from '../protocol/operations/index.ts'

const QUICK: readonly OperationName[] = [
  'hub.info',
  'hub.stats',
  'messages.send',
  'messages.get',
  'messages.unread',
  'channels.who',
  'knowledge.recall',
  'edits.report',
  'hosts.register',
  'hosts.heartbeat',
  'hosts.take',
  'hosts.calls',
  'hosts.reply',
  'hosts.leave',
  'turns.claim',
  'turns.continue',
  'turns.seen',
  'turns.notice',
  'turns.finish',
  'agents.report',
  'activity.append',
  'approvals.request',
  'approvals.withdraw',
  'deliveries.renew',
  'deliveries.ack',
  'agents.recall',
  'turns.unwoken',
  'memory.preferences',
  'supervision.enrol',
  'supervision.heard',
  'supervision.measured',
  'supervision.orders',
  'supervision.recovered',
  'supervision.report',
  'usage.query',
  'usage.record',
  'tasks.create',
  'dispatchers.configure',
  'dispatchers.work',
  'watches.add',
  'watches.fail',
  'watches.remove',
  'watches.report',
  'workflows.ask',
  'workflows.checkpoint',
  'workflows.signals',
  'workflows.step',
  'workflows.take',
  'milestones.consult',
  'milestones.convene',
  'milestones.get',
  'milestones.withdraw',
]

const KEYED: readonly OperationName[] = ['messages.send', 'threads.split', 'tasks.create']

/** Whether a hub answers it at once, so that silence means a dead connection. Each of these is safe to repeat. */
export function isQuick(name: OperationName): boolean {
  return name.endsWith('.list') || QUICK.includes(name)
}

/** Whether it may be put to a second hub when the first may have acted on it. A send needs `withKey` for that. */
export function isRepeatable(name: OperationName, input: unknown): boolean {
  // Reading what is unread moves the cursor, so a repeat would skip the page whose reply was lost.
  const { unread, peek } = (input ?? {}) as { unread?: unknown; peek?: unknown }
  if (name === 'messages.list' && unread && !peek) return false
  return isQuick(name) || name === 'messages.wait' || name === 'messages.search'
}

/** Gives a send that has no idempotency key one, so that it posts once however often it is repeated. */
export function withKey<T>(name: OperationName, input: T): T {
  if (!KEYED.includes(name) || typeof input !== 'object' || input === null) return input
  return { ...input, idempotencyKey: ('idempotencyKey' in input ? input.idempotencyKey : null) ?? crypto.randomUUID() }
}
