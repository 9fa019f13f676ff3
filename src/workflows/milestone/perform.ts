import { explain } from '../../protocol/core/errors.ts'
import { cut } from '../engine/briefs.ts'
import { Overspent } from '../engine/step.ts'
import { advise, implement, judgePlan, plan, propose, review, spentOf, summarise } from './agents.ts'
import { stayAwake } from './awake.ts'
import { follow } from './change.ts'
import { fetchComments } from './comments.ts'
import { type IssueJob, type Job, OutageBegan } from './context.ts'
import { fileFollowUps, halt, leave, setUp } from './ends.ts'
import { check, recordBase, revive, update } from './files.ts'
import { awaitDecision, awaitQueue, merge } from './merge.ts'
import { askAboutPlan, askAboutSecret, askForHelp, askToAdmit, askToMerge } from './people.ts'
import { look, markReady, postVerdict, publish } from './pulls.ts'
import type { Effect, IssueEvent, MilestoneEvent } from './state.ts'
import { survey, untilNews } from './survey.ts'
import { moveTask, recordTasks } from './tasks.ts'

const MODEL_TURNS = ['propose', 'plan', 'plan-review', 'implement', 'review', 'escalate']

export async function perform(job: Job, effect: Effect): Promise<MilestoneEvent> {
  switch (effect.do) {
    case 'stay-awake':
      return stayAwake(job.machine, job.signal)
    case 'survey':
      return untilNews(job)
    case 'withdraw':
      await job.link.hub('milestones.withdraw', { keep: effect.keep })
      return { type: 'withdrawn' }
    case 'halt':
      return halt(job, effect.halt)
    case 'phase':
      return withinBudget(job, job.state.phase.at, () => performPhase(job))
    case 'issue': {
      const { issue } = effect
      return withinBudget(job, issue.stage.at, async () => ({
        type: 'issue',
        number: issue.number,
        event: await performStage({ ...job, issue, outageSinceMs: issue.outageSinceMs }),
      }))
    }
  }
}

/** No turn begins once the budget is used up, and one that uses it up is stopped. */
async function withinBudget(job: Job, at: string, work: () => Promise<MilestoneEvent>): Promise<MilestoneEvent> {
  const words = MODEL_TURNS.includes(at) && (await spentOf(job))
  if (words) return { type: 'spent', words }
  return work().catch((error: unknown) => {
    if (error instanceof Overspent) return { type: 'spent', words: error.message }
    throw error
  })
}

async function performPhase(job: Job): Promise<MilestoneEvent> {
  const { phase } = job.state
  switch (phase.at) {
    case 'propose':
      return propose(job)
    case 'approve':
      return askAboutPlan(job)
    case 'record':
      return (await survey(job)) ?? recordTasks(job)
    case 'summarise':
      return (await survey(job)) ?? summarise(job)
    case 'close':
      return fileFollowUps(job, phase.followUps)
    case 'work':
      throw new Error("The work is the issues' own.")
  }
}

async function performStage(job: IssueJob): Promise<IssueEvent> {
  const { stage } = job.issue
  if (stage.at !== 'leave') {
    await recordBase(job)
    await follow(job)
  }
  if (stage.at !== 'leave' && stage.at !== 'help') await revive(job)
  switch (stage.at) {
    case 'admit':
      return askToAdmit(job)
    case 'setup':
      return setUp(job)
    case 'plan':
      return plan(job, stage.setback)
    case 'plan-review':
      return judgePlan(job)
    case 'implement':
      await moveTask(job, 'reject')
      await fetchComments(job)
      return implement(job, stage.setback)
    case 'check':
      return check(job)
    case 'secret':
      return askAboutSecret(job, stage.found)
    case 'publish':
      return publish(job)
    case 'look':
      return look(job)
    case 'review':
      return review(job)
    case 'verdict':
      return postVerdict(job, stage)
    case 'ready':
      return markReady(job)
    case 'approval':
      return askToMerge(job)
    case 'merge':
      if (stage.undecided) return awaitDecision(job, stage.by, stage.undecided)
      return stage.isQueued ? awaitQueue(job, stage.by) : merge(job, stage.by)
    case 'update':
      return update(job, stage.commit)
    case 'escalate':
      return advise(job, stage.trouble)
    case 'help':
      return askForHelp(job, stage.trouble)
    case 'leave':
      return leave(job, stage.dropped === null)
    case 'queued':
    case 'merged':
    case 'dropped':
      throw new Error(`There is nothing to do for an issue that is ${stage.at}.`)
  }
}

/** An issue's failure goes to a person, and stops no other. If even asking fails, the whole milestone rests. */
export function failed(effect: Effect, cause: unknown): MilestoneEvent {
  if (cause instanceof OutageBegan && effect.do === 'issue')
    return { type: 'issue', number: effect.issue.number, event: { type: 'waiting', outageSinceMs: Date.now() } }
  const error = cut(explain(cause), 2000)
  if (effect.do === 'withdraw') return { type: 'withdrawn' }
  if (effect.do === 'halt') return { type: 'halted', merged: [], words: `Its agents may not have stopped. ${error}` }
  if (effect.do !== 'issue' || ['admit', 'help', 'secret'].includes(effect.issue.stage.at))
    return { type: 'failed', error }
  return { type: 'issue', number: effect.issue.number, event: { type: 'failed', error } }
}
