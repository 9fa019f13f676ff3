import { isTemporary } from '../../client/client.ts'
import { pause } from '../../lib/signals.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { IssueText } from '../../protocol/features/milestones/milestone.ts'
import { forgeOf, type Job, pollSecondsOf, settingsOf } from './context.ts'
import { isLeaving, isOver } from './issue.ts'
import type { IssueState, Listing, Survey } from './state.ts'
import { issuesOn, sift, withinOneRequest } from './workable.ts'

/** Reads the forge's list of issues again and again, until it differs from the milestone's. */
export async function untilNews(job: Job): Promise<Survey> {
  for (;;) {
    await pause(Math.max(pollSecondsOf(job), job.setup.backlog ? 0 : settingsOf(job).pollSeconds) * 1000, job.signal)
    job.signal.throwIfAborted()
    const news = await survey(job)
    if (news) return news
  }
}

/** A list that cannot be read, such as a file that is half written, changes nothing. People are told so once. */
export async function survey(job: Job): Promise<Survey | undefined> {
  if (!job.state.followsForge) return undefined
  const found = await differences(job).catch((error: unknown) => {
    job.signal.throwIfAborted()
    const words = isTemporary(error)
      ? []
      : [`The issues cannot be read, so it goes on with those it has. ${explain(error)}`]
    return { added: [], edited: [], listed: [], words }
  })
  const words = found.words.filter((one) => !job.said.has(one))
  for (const one of words) job.said.add(one)
  const isNews = found.added.length + found.edited.length + found.listed.length + words.length > 0
  return isNews ? { type: 'surveyed', ...found, words } : undefined
}

async function differences(job: Job): Promise<Omit<Survey, 'type'>> {
  const { state, setup, link } = job
  const found = await issuesOn(await forgeOf(job), setup)
  const open = withinOneRequest(sift(found).kept).issues
  const textOf = ({ number }: IssueState) => open.find((one) => one.number === number)
  const listingOf = (issue: IssueState): Listing => {
    if (textOf(issue)) return 'open'
    return found.issues.some(({ number, state }) => number === issue.number && state === 'closed') ? 'closed' : 'absent'
  }

  const going = state.issues.filter((issue) => !isOver(issue) && !isLeaving(issue))
  const back = state.issues.filter((issue) => issue.stage.at === 'dropped' && issue.listing !== 'open' && textOf(issue))
  const added = open.filter((text) => !state.issues.some(({ number }) => number === text.number))
  const edited = going.flatMap((issue) => {
    const text = textOf(issue)
    return text && text.digest !== issue.digest ? text : []
  })
  const texts = [...added, ...edited.filter(({ trusted }) => trusted), ...back.flatMap((issue) => textOf(issue) ?? [])]
  const { refused } = texts.length > 0 ? await link.hub('milestones.amend', { issues: texts }) : { refused: [] }
  const isTaken = ({ number }: Pick<IssueText, 'number'>) =>
    texts.some((one) => one.number === number) && !refused.some((one) => one.number === number)
  setup.issues = [...setup.issues.filter((text) => !isTaken(text)), ...texts.filter(isTaken)]

  const brief = ({ number, dependsOn, digest }: IssueText) => ({ number, dependsOn, digest })
  const relisted = [...going.filter((issue) => listingOf(issue) !== issue.listing), ...back.filter(isTaken)]
  return {
    added: added.filter(isTaken).map(brief),
    edited: edited.map((text) => ({ ...brief(text), isTaken: isTaken(text) })),
    listed: relisted.map((issue) => ({ number: issue.number, listing: listingOf(issue) })),
    words: refused.map(({ number, reason }) => `The present text of #${number} is not taken up: ${reason}.`),
  }
}
