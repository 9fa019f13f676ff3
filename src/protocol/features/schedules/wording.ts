import type { ScheduleTerms } from './index.ts'

export const CI_RED = 'ci-red'

/** The label that a schedule waits for, if it does. */
export function labelOf(when: string): string | undefined {
  return /^label: *(\S.*)$/i.exec(when)?.[1]
}

export function isEvent(when: string): boolean {
  return when === CI_RED || labelOf(when) !== undefined
}

export function describeWhen({ when, timeZone }: Pick<ScheduleTerms, 'when' | 'timeZone'>): string {
  if (when === CI_RED) return 'when CI goes red on the base branch'
  const label = labelOf(when)
  return label ? `when an issue is labelled "${label}"` : `at ${when} (${timeZone})`
}

export function describeWhat({ send, run }: Pick<ScheduleTerms, 'send' | 'run'>): string {
  return send ? `send to ${send.to}: ${send.text}` : `run: ${run?.goal}`
}

/** All that an owner agrees to. */
export function describeSchedule(terms: ScheduleTerms): string {
  const { cwd, onlyIf, budget } = terms
  const lines = [describeWhen(terms), cwd && `in ${cwd}`, onlyIf && `only if: ${onlyIf}`, `budget each time: ${budget}`]
  return [...lines, describeWhat(terms)].filter(Boolean).join('\n')
}
