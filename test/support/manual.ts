import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { CHECKOUT } from './files.ts'

export const PAGES = [
  'README.md',
  'SECURITY.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(CHECKOUT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
]

/** Each of these starts from a fresh machine, and is followed by test/team/guides.test.ts. */
export const GUIDES = ['docs/first-hour.md', 'docs/overnight.md', 'docs/shared-hub.md']

export const textOf = (page: string) => readFileSync(join(CHECKOUT, page), 'utf8')

export function blocksOf(page: string, language: string) {
  return [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```/gms)].flatMap(([, its, text]) =>
    its === language ? text : [],
  )
}

/** The lines of a page's shell blocks, with continued ones joined. */
export function commandsOf(page: string) {
  return blocksOf(page, 'sh').flatMap((block) => block.replaceAll('\\\n', '').split('\n').filter(Boolean))
}
