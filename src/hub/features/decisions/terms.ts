import { posix } from 'node:path'
import { documentTerms, queryTerms } from '../../core/messages/search-terms.ts'

// A lineage is found by terms, each of which starts with its kind.
const HEADING = 'h:'
const ANYWHERE = 'w:'
const TAG = 't:'
const PATH = 'p:'
const DIRECTORY = 'd:'
const ENDING = 'e:'

/** Bounds on what one decision adds to the index. */
const MAX_WORDS = 2000
const MAX_PATH_TERMS = 5000
const MAX_PATH_CHARACTERS = 500

const FILLER = new Set(
  (
    'a an and are as at be did do does for from has have how i in is it not of on or our so than that the there this ' +
    'to use used uses using was we were what when which who why with choose chose chosen decide decided instead over'
  ).split(' '),
)

/** Folds the commonest English endings, so that "queues" finds "queue" and "caching" finds "cached". */
function stem(word: string): string {
  if (!/^[a-z]+$/.test(word)) return word
  const singular = word.replace(/(?<=..)ies$/, 'y').replace(/(?<=..[^su])s$/, '')
  return singular.replace(/(?<=...)(ing|ed|e)$/, '')
}

/** An artifact or a query as a path from the top of a checkout, with no line number. A URL stays as it is. */
export function plainPath(given: string, roots: string[]): string {
  const text = given.trim().replace(/^file:\/\//, '')
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(text)) return text
  const path = posix.normalize(text.replace(/(:\d+([:-]\d+)?|#L\d+(-L?\d+)?)$/, '')).replace(/(?<=.)\/$/, '')
  const [root] = roots.filter((one) => path.startsWith(`${one}/`)).sort((a, b) => b.length - a.length)
  return (root ? path.slice(root.length + 1) : path).normalize('NFC')
}

function cuts(path: string): { directory: string; ending: string }[] {
  return [...path.matchAll(/\/(?!\/)/g)].map(({ index }) => ({
    directory: path.slice(0, index),
    ending: path.slice(index + 1),
  }))
}

export interface Decided {
  /** The title and the deciding message. */
  heading: string
  discussion: string
  tags: string[]
  paths: string[]
}

export function termsOf({ heading, discussion, tags, paths }: Decided): string[] {
  const words = (...texts: string[]) => documentTerms(texts.join(' ')).slice(0, MAX_WORDS).map(stem)
  const files = paths.filter((path) => path.length <= MAX_PATH_CHARACTERS)
  const pathTerms = files.flatMap((path) => [
    PATH + path,
    // With no known checkout above it, any ending of a path may be the one from the top.
    ...cuts(path).flatMap((cut) => [DIRECTORY + cut.directory, (path.startsWith('/') ? PATH : ENDING) + cut.ending]),
  ])
  const names = files.map((path) => posix.parse(path).name)
  return [
    ...new Set([
      ...tags.map((tag) => TAG + tag),
      ...words(...tags, heading).map((word) => HEADING + word),
      ...words(...tags, heading, ...names, discussion).map((word) => ANYWHERE + word),
      ...[...new Set(pathTerms)].slice(0, MAX_PATH_TERMS),
    ]),
  ]
}

export type Lookup = { all: string[] } | { any: string[] } | { most: string[] }

/** What to look for, best first. A later group is tried only if those before it found nothing. */
export function lookupsFor(query: string, paths: string[], isPath: boolean): Lookup[][] {
  const every = queryTerms(query)
  const telling = every.filter((word) => !FILLER.has(word))
  const words = [...new Set((isPath || telling.length === 0 ? every : telling).map(stem))]
  const anywhere = words.map((word) => ANYWHERE + word)
  const byWords = [{ all: words.map((word) => HEADING + word) }, { all: anywhere }]

  const tag = query.trim().toLowerCase()
  const byName = [
    { any: [TAG + tag, TAG + tag.replace(/^#/, '')] },
    { any: paths.map((path) => PATH + path) },
    { any: paths.map((path) => DIRECTORY + path) },
    { any: paths.flatMap(cuts).map(({ directory }) => PATH + directory) },
  ]
  const endings = paths.flatMap((path) =>
    path.startsWith('/') ? cuts(path).map(({ ending }) => PATH + ending) : ENDING + path,
  )
  return isPath ? [byName, [{ any: endings }], byWords] : [[...byName, ...byWords], [{ most: anywhere }]]
}
