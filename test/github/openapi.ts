import { readFileSync } from 'node:fs'
import Ajv from 'ajv'
import addFormats from 'ajv-formats'

// GitHub's description of its REST API. Only the schemas that a request reaches are compiled.

const path = new URL('node_modules/@octokit/openapi/generated/api.github.com.json', import.meta.url)
const description = JSON.parse(readFileSync(path, 'utf8'))
const options = { strict: false, validateSchema: false, inlineRefs: false, logger: false, code: { optimize: false } }
const exact = addFormats(new Ajv(options))
const fromText = addFormats(new Ajv({ ...options, coerceTypes: true }))
const registered = new Set()
const validators = new Map()

const PLACEHOLDERS = { 'date-time': '2027-01-01T00:00:00Z', uri: 'http://127.0.0.1/', email: 'nobody@example.com' }

function resolve(node) {
  return node?.$ref
    ? resolve(
        node.$ref
          .split('/')
          .slice(1)
          .reduce((at, key) => at[key], description),
      )
    : node
}

/** OpenAPI 3.0 says `nullable` where JSON Schema has a type for it. */
function toJsonSchema(node) {
  if (node.$ref) {
    const name = node.$ref.split('/').at(-1)
    if (!registered.has(name)) {
      registered.add(name)
      const schema = toJsonSchema(resolve(node))
      for (const ajv of [exact, fromText]) ajv.addSchema(schema, name)
    }
    return { $ref: name }
  }
  const { nullable, discriminator: _, ...schema } = node
  for (const key of ['items', 'additionalProperties'])
    if (schema[key]?.constructor === Object) schema[key] = toJsonSchema(schema[key])
  for (const key of ['allOf', 'anyOf', 'oneOf']) if (schema[key]) schema[key] = schema[key].map(toJsonSchema)
  if (schema.properties)
    schema.properties = Object.fromEntries(
      Object.entries(schema.properties).map(([key, one]) => [key, toJsonSchema(one)]),
    )
  return nullable ? { anyOf: [schema, { type: 'null' }] } : schema
}

function faults(ajv, schema, value, what: string): string[] {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(toJsonSchema(schema)))
  const validate = validators.get(schema)
  return validate(value) ? [] : [`${what}: ${ajv.errorsText(validate.errors)}`]
}

/** A value with placeholders for the required fields that it leaves out. What it does give is left to be validated. */
function filled(node, value) {
  const schema = resolve(node)
  if (value === null || (value === undefined && schema.nullable)) return null
  if (schema.allOf) return schema.allOf.reduce((sofar, part) => filled(part, sofar), value)
  const choices = schema.oneOf ?? schema.anyOf
  if (choices) return value === undefined ? filled(choices[0], value) : value
  if (schema.type === 'array') return (value ?? []).map((item) => filled(schema.items, item))
  if (schema.type === 'object' || schema.properties) {
    const keys = new Set([...(schema.required ?? []), ...Object.keys(value ?? {})])
    const entries = [...keys].map((key) => [key, filled(schema.properties?.[key] ?? {}, value?.[key])])
    return Object.fromEntries(entries)
  }
  if (value !== undefined) return value
  return schema.enum?.[0] ?? { integer: 0, number: 0, boolean: false }[schema.type] ?? PLACEHOLDERS[schema.format] ?? ''
}

/** One operation, such as `GET /repos/{owner}/{repo}`, as GitHub describes it. */
export function operationOf(route: string) {
  const [method, template] = route.split(' ')
  const operation = description.paths[template]?.[method.toLowerCase()]
  if (!operation) throw new Error(`GitHub has no ${route}`)
  const parameters = operation.parameters.map(resolve)
  const bodySchema = operation.requestBody?.content['application/json'].schema

  return {
    requestFaults(given: Record<string, string>, body): string[] {
      const unknown = [
        ...Object.keys(given).filter((name) => !parameters.some((one) => one.name === name)),
        ...Object.keys(body ?? {}).filter((name) => !bodySchema?.properties?.[name]),
      ]
      return [
        ...unknown.map((name) => `${route} does not take ${name}`),
        ...parameters.flatMap(({ name, required, schema }) => {
          if (name in given) return faults(fromText, schema, given[name], `${route}, ${name}`)
          return required ? `${route} needs ${name}` : []
        }),
        ...(bodySchema ? faults(exact, bodySchema, body, `${route}, request`) : []),
      ]
    },

    /** GitHub lists few of the errors that it gives, so one that is not listed is held to its basic form. */
    response(status: number, value) {
      const listed = resolve(operation.responses[status])?.content?.['application/json']?.schema
      const schema = listed ?? (status >= 400 ? description.components.schemas['basic-error'] : undefined)
      if (!schema) return { body: value, faults: [`${route} never answers ${status}`] }
      const body = filled(schema, value)
      return { body, faults: faults(exact, schema, body, `${route}, ${status}`) }
    },
  }
}
