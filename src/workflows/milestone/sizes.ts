import type { IssueState } from './state.ts'

const NUMBERS = '(?:all|#?\\d+(?:(?:[\\s,]|and)+#?\\d+)*)'
const SIZE = new RegExp(`\\b(small|plan(?:ned)?)[:\\s]+(${NUMBERS})`, 'gi')

/**
 * A person's word on which issues need a plan, such as "plan 3, small 1 and 2". Undefined for words that say
 * anything else, which are a remark: "do not plan 3" must not be read as its opposite.
 */
export function resized(issues: IssueState[], words: string): IssueState[] | undefined {
  const said = [...words.matchAll(SIZE)].map(([, size = '', which = '']) => ({
    needsPlan: size.toLowerCase() !== 'small',
    numbers: which.match(/\d+/g)?.map(Number),
  }))
  if (said.length === 0 || words.replace(SIZE, '').replace(/and|[\s,;.]/g, '') !== '') return undefined
  return issues.map((issue) => {
    const last = said.findLast(({ numbers }) => numbers?.includes(issue.number) ?? true)
    return last ? { ...issue, needsPlan: last.needsPlan } : issue
  })
}
