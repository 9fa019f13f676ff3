import { oneLine } from '../../lib/text.ts'
import { hasCode } from '../../protocol/core/errors.ts'
import { textOf, titleOf } from './board.ts'
import type { IssueJob, Job } from './context.ts'
import { isOver } from './issue.ts'
import type { MilestoneEvent } from './state.ts'

/** The plan's order has every issue after those that it depends on. */
export async function recordTasks(job: Job): Promise<MilestoneEvent> {
  const tasks: Record<number, string> = {}
  for (const issue of job.state.issues.filter(({ stage }) => stage.at === 'queued'))
    tasks[issue.number] = issue.taskId ?? (await addTask({ ...job, issue }, tasks))
  return { type: 'recorded', tasks }
}

/** `tasks` are those that the state does not know yet. */
export async function addTask(
  { link, setup, names, state, issue }: IssueJob,
  tasks: Record<number, string> = {},
): Promise<string> {
  const { number, url } = textOf(setup, issue)
  const taskOf = (needed: number) =>
    tasks[needed] ?? state.issues.find((one) => one.number === needed && !isOver(one))?.taskId
  const { id } = await link.hub('tasks.create', {
    title: oneLine(`#${number} ${titleOf(setup, issue, 200)}`, 200),
    body: [url, issue.note].filter(Boolean).join('\n\n'),
    needs: issue.dependsOn.flatMap((needed) => taskOf(needed) ?? []),
    ...{
      channel: names.leads,
      managed: true,
      idempotencyKey: `${link.id}/${number}${issue.serial ? `.${issue.serial}` : ''}`,
    },
  })
  return id
}

/** Tasks show the milestone and do not steer it, so one that an owner has moved by hand is left as it is. */
export async function moveTask(
  { link, names, issue }: IssueJob,
  move: 'claim' | 'submit' | 'reject' | 'finish' | 'cancel',
) {
  const id = issue.taskId
  if (id === null) return
  try {
    await (move === 'claim'
      ? link.hub('tasks.claim', { id, member: names.worker(issue.number) })
      : link.hub(`tasks.${move}`, { id }))
  } catch (error) {
    if (!hasCode(error, 'conflict')) throw error
  }
}
