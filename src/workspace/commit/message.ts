import { type Author, commitsOf } from './history.ts'
import { messageFrom, partsOf } from './trailers.ts'

export interface Span {
  since: string
  head: string
  /** The base's tip, whose commits are not part of the work. */
  not?: string | null | undefined
}

export interface Described {
  message: string
  /** Null if the commits name nobody. */
  author: Pick<Author, 'name' | 'email'> | null
}

/** The message and the author for one commit that stands for several. Null if there are none but merges. */
export async function messageOf(cwd: string, { since, head, not }: Span): Promise<Described | null> {
  const all = await commitsOf(cwd, head, not ? [since, not] : [since])
  const commits = all.filter(({ parents }) => parents.length < 2)
  const [first, ...rest] = commits
  if (!first) return null
  const { name, email } = first.author
  const author = name && email ? { name, email } : null
  if (rest.length === 0) return { message: first.message, author }

  const list = rest.map(({ message }) => `* ${partsOf(message).text.replace(/\n(?=.)/g, '\n  ')}`)
  const others = rest.map((commit) => commit.author).filter((one) => one.email.toLowerCase() !== email.toLowerCase())
  const trailers = [
    ...commits.flatMap(({ message }) => partsOf(message).trailers),
    ...others.map((one) => `Co-authored-by: ${one.name} <${one.email}>`),
  ]
  return { message: messageFrom({ text: `${partsOf(first.message).text}\n\n${list.join('\n')}`, trailers }), author }
}
