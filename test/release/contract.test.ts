import { expect, test } from 'vitest'
import { surface } from '../../scripts/reference/surface.ts'
import { openApiDocument } from '../../src/gateways/http/openapi.ts'
import { HubEvent, publicEvents } from '../../src/protocol/events.ts'
import { isInternal, operations } from '../../src/protocol/operations.ts'
import { PAGES, textOf } from '../support/manual.ts'

const FOR_CONTRIBUTORS = ['CONTRIBUTING.md', 'docs/architecture.md']

const internal = [
  ...Object.keys(operations).filter(isInternal),
  ...HubEvent.options.filter((event) => !publicEvents.includes(event)).map(({ shape }) => shape.type.value),
]

/** Dotted names. In "`deliveries.ack` or `.release`" the second takes the noun of the first. */
function namesIn(text: string): string[] {
  let noun = ''
  return [...text.matchAll(/(\w+|`)\.(\w+)/g)].map(([, before, verb]) => {
    if (before !== '`') noun = before
    return `${noun}.${verb}`
  })
}

test("every operation and event that the users' manual names is public", () => {
  const pages = PAGES.filter((page) => !FOR_CONTRIBUTORS.includes(page))
  expect(namesIn(textOf('docs/api.md'))).toEqual(expect.arrayContaining(['messages.send', 'deliveries.release']))
  for (const page of pages) {
    const named = namesIn(textOf(page)).filter((name) => internal.includes(name))
    expect.soft(named, page).toEqual([])
  }
})

test('nothing internal is promised, or described in the OpenAPI document', () => {
  expect(internal).toEqual(expect.arrayContaining(['turns.claim', 'host.called']))
  const published = namesIn(`${surface().join('\n')} ${JSON.stringify(openApiDocument())}`)
  expect(published.filter((name) => internal.includes(name))).toEqual([])
})
