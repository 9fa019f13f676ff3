import { z } from 'zod'
import type { Operation } from '../../protocol/core/operation.ts'
import { ErrorBody } from '../../protocol/core/operations/hosts.ts'
import { Redeemed, Redemption } from '../../protocol/core/operations/machines.ts'
import { VERSION } from '../../protocol/core/version.ts'
import { publicEvents } from '../../protocol/events.ts'
import { publicOperations } from '../../protocol/operations.ts'

function jsonSchema(schema: z.ZodType, io: 'input' | 'output') {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    io,
    // Results may gain fields in later versions.
    override: ({ jsonSchema: node }) => {
      if (io === 'output' && node.additionalProperties === false) delete node.additionalProperties
    },
  })
  return rest
}

const failure = {
  description: 'An error',
  content: { 'application/json': { schema: { $ref: '#/components/schemas/Error' } } },
}

type Route = Pick<Operation, 'summary' | 'callers' | 'input' | 'output'>

const redeem: Route = {
  summary: "Exchange an invite's code for a credential",
  callers: [],
  input: Redemption,
  output: Redeemed,
}

function route(name: string, { summary, callers, input, output }: Route) {
  const who =
    callers.length > 0
      ? { description: `Roles that may call it: ${callers.join(', ')}.` }
      : { description: 'It needs no credential.', security: [] }
  const post = {
    operationId: name,
    summary,
    ...who,
    requestBody: { required: true, content: { 'application/json': { schema: jsonSchema(input, 'input') } } },
    responses: {
      200: { description: 'Done', content: { 'application/json': { schema: jsonSchema(output, 'output') } } },
      default: failure,
    },
  }
  return [`/v1/${name}`, { post }]
}

export function openApiDocument(): object {
  const events = {
    operationId: 'events',
    summary: 'Follow the event log as server-sent events, after a seq or from now',
    parameters: ['after', 'keepAliveMs'].map((name) => ({
      name,
      in: 'query',
      schema: { type: 'integer', minimum: 0 },
    })),
    responses: {
      200: {
        description: 'The data of each event',
        content: { 'text/event-stream': { schema: jsonSchema(z.xor(publicEvents), 'output') } },
      },
      default: failure,
    },
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Bullpen', version: VERSION, license: { name: 'Apache-2.0', identifier: 'Apache-2.0' } },
    security: [{ credential: [] }],
    paths: {
      ...Object.fromEntries(publicOperations.map(([name, operation]) => route(name, operation))),
      ...Object.fromEntries([route('invites.redeem', redeem)]),
      '/v1/events': { get: events },
    },
    components: {
      securitySchemes: { credential: { type: 'http', scheme: 'bearer' } },
      schemas: { Error: jsonSchema(z.object({ error: ErrorBody }), 'output') },
    },
  }
}
