import { short } from '../../forges/rules.ts'
import { clip, count, oneLine } from '../../lib/text.ts'
import { outsideBlock } from '../../protocol/features/forges/outside-text.ts'
import type { Input } from '../../protocol/operations.ts'
import { bullets } from '../engine/briefs.ts'
import { textOf } from './board.ts'
import { planText } from './briefs.ts'
import { follow } from './change.ts'
import { sendComments } from './comments.ts'
import { branchOf, type IssueJob, type Job, known } from './context.ts'
import { patchOf } from './files.ts'
import type { Answer, IssueEvent, Setback } from './state.ts'
import { addTask, moveTask } from './tasks.ts'

// What a milestone asks of a person. An approval's key is that of one visit to one stage, so it is of one commit.

const DETAIL_CHARACTERS = 200_000

async function consult(
  { link, key, signal }: Job,
  request: Omit<Input<'milestones.consult'>, 'key'>,
  meanwhile?: () => Promise<void>,
): Promise<Answer> {
  const detail = clip(request.detail, DETAIL_CHARACTERS)
  const watch = link.watch(
    ({ type }) => type === 'approval.closed' || (type === 'comment.changed' && meanwhile !== undefined),
  )
  try {
    for (;;) {
      const { state, decidedBy, reason } = await link.hub('milestones.consult', { ...request, detail, key })
      if (state !== 'open') {
        const allowed = state === 'cancelled' ? null : state === 'allowed'
        return { type: 'answered', allowed, by: decidedBy ?? '', words: allowed === null ? '' : (reason?.trim() ?? '') }
      }
      await meanwhile?.()
      await watch.next(signal)
      signal.throwIfAborted()
    }
  } finally {
    watch.close()
  }
}

const SIZES =
  'A small issue takes two turns, and one with a plan four. To overrule the lead, approve with words such as "plan 3, small 1 2".'

const paragraphs = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join('\n\n')

const nameOf = ({ setup, issue }: IssueJob) => `#${issue.number} (${oneLine(textOf(setup, issue).title, 100)})`

export function askAboutPlan(job: Job): Promise<Answer> {
  const { setup, state } = job
  const summary = `Start ${count(state.issues.length, 'issue')} of the milestone "${setup.name}" in this order?`
  const merges = state.settings.autoMerge && `Pull requests will be merged into ${setup.base} without asking.`
  return consult(job, {
    judgement: 'plan',
    summary,
    detail: paragraphs(planText(job), SIZES, merges, bullets(setup.warnings)),
  })
}

export async function askToAdmit(job: IssueJob): Promise<IssueEvent> {
  const { url, body, trusted } = textOf(job.setup, job.issue)
  const answer = await consult(job, {
    judgement: 'plan',
    summary: oneLine(`Take ${nameOf(job)} into "${job.setup.name}"?`, 400),
    detail: paragraphs(
      !trusted && 'It was written by someone without write access.',
      url,
      trusted ? body : outsideBlock(body),
      job.issue.needsPlan && 'Its worker makes a plan first, unless you approve with the word "small".',
    ),
  })
  return { type: 'admitted', answer, taskId: answer.allowed ? await addTask(job) : null }
}

export async function askToMerge(job: IssueJob): Promise<Answer> {
  const { setup, names, issue } = job
  const { head, concerns } = known(issue.gated)
  await moveTask(job, 'submit')
  return consult(
    job,
    {
      judgement: 'merge',
      summary: oneLine(`Merge ${nameOf(job)} into ${setup.base}, at ${short(head)}?`, 400),
      detail: paragraphs(
        issue.pull?.url,
        `Change ${await follow(job)}`,
        `${names.worker(issue.number)}: ${issue.description}`,
        `${names.reviewer(issue.number)} approved: ${issue.reviewed?.text}`,
        issue.setbacks.length > 0 && `It went back to its worker:\n${bullets(issue.setbacks.map(roundInShort))}`,
        concerns.length > 0 && `Look at this:\n${bullets(concerns)}`,
        `Commit ${head}, on ${branchOf(job)}`,
        await patchOf(job),
      ),
    },
    () => sendComments(job),
  )
}

/** Why the work went back, without the output of checks that have passed since. */
function roundInShort(round: string): string {
  const [reason, ...details] = round.replace(/\n\n\$ .*/s, '').split('\n')
  return clip([reason, ...details.filter((line) => line !== '' && line !== `- ${reason}`)].join('\n  '), 1000)
}

export async function askAboutSecret(job: IssueJob, found: string[]): Promise<Answer> {
  return consult(job, {
    judgement: 'secret',
    summary: oneLine(`${nameOf(job)} seems to hold a secret. Push it all the same?`, 400),
    detail: paragraphs(`Change ${await follow(job)}`, bullets(found), 'Nothing of it has been committed or pushed.'),
  })
}

export function askForHelp(job: IssueJob, { reason, details }: Setback): Promise<Answer> {
  const { pull, workspace } = job.issue
  return consult(job, {
    judgement: 'help',
    summary: oneLine(`${nameOf(job)} is stuck: ${reason}. Try again?`, 400),
    detail: paragraphs(pull?.url, details, workspace && `Its worktree is ${workspace.root}.`),
  })
}
