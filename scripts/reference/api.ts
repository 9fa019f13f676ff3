import { INSTRUCTIONS, TOOLS } from '../../src/gateways/mcp/server.ts'
import { publicEvents } from '../../src/protocol/events.ts'
import { publicOperations } from '../../src/protocol/operations.ts'
import { code, NOTE, table } from './markdown.ts'
import { brief, fieldList, fieldsOf, type Shape, shapeOf } from './shapes.ts'

export function apiPage(): string {
  const sections = publicOperations
    .toSorted(([a], [b]) => a.localeCompare(b, 'en'))
    .map(([name, { summary, callers, input, output }]) => {
      const parts = [
        `### ${code(name)}`,
        `${summary}. Callers: ${callers.join(', ')}.`,
        fieldList(shapeOf(input, 'input')),
      ]
      return [...parts, `Gives ${code(brief(shapeOf(output, 'output')))}.`].filter(Boolean).join('\n\n')
    })
  const events = publicEvents.map((event) => {
    const { seq: _seq, at: _at, type = {}, ...rest } = Object.fromEntries(fieldsOf(shapeOf(event, 'output')))
    return [code(brief(type)), Object.keys(rest).join(', ')]
  })
  return `${NOTE}

# Operations and events

[The API](../api.md) says how to call these. A running hub serves their whole schemas at \`/openapi.json\`.
They are the public contract. An operation or event that is not listed here is [internal](../api.md#what-stays-the-same).

## Operations

${sections.join('\n\n')}

## Events

Each also has \`seq\`, \`at\` and \`type\`.

${table(['Type', 'Fields'], events)}
`
}

export function toolsPage(): string {
  const sections = TOOLS.map(({ name, description, inputSchema }) =>
    `## ${code(name)}\n\n${description}\n\n${fieldList(inputSchema as Shape)}`.trim(),
  )
  return `${NOTE}

# The agents' tools

This is what a model is told, at \`/mcp\` and through \`bullpen mcp\`.

> ${INSTRUCTIONS}

${sections.join('\n\n')}
`
}
