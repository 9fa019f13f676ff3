import { z } from 'zod'
import { code } from './markdown.ts'

export type Shape = z.core.JSONSchema.JSONSchema

export function shapeOf(schema: z.ZodType, io: 'input' | 'output'): Shape {
  return z.toJSONSchema(schema, { io, unrepresentable: 'any' })
}

export function fieldsOf({ properties = {} }: Shape): [string, Shape][] {
  return Object.entries(properties) as [string, Shape][]
}

export function alternativesOf(shape: Shape): Shape[] {
  return (shape.anyOf ?? shape.oneOf)?.flatMap(alternativesOf) ?? [shape]
}

/** A type in brief. Objects inside objects are left to the OpenAPI document. */
export function brief(shape: Shape, depth = 0): string {
  const forms = alternativesOf(shape).map((one) => {
    if (one.enum || one.const !== undefined) return (one.enum ?? [one.const]).join(' | ')
    if (one.type === 'array') return `[${brief((one.items ?? {}) as Shape, depth)}]`
    if (one.properties && depth === 0)
      return `{${fieldsOf(one)
        .map(([name]) => name)
        .join(', ')}}`
    return String(one.type ?? 'any')
  })
  return [...new Set(forms)].join(' | ')
}

/** One line for each field. Those that may be left out end in a question mark. */
export function fieldList(shape: Shape): string {
  const lines = fieldsOf(shape).map(([name, field]) => {
    const mark = shape.required?.includes(name) ? '' : '?'
    const byDefault = field.default === undefined ? '' : `, by default ${code(JSON.stringify(field.default))}`
    return `- ${code(`${name}${mark}: ${brief(field)}`)}${byDefault}${field.description ? `. ${field.description}` : ''}`
  })
  return lines.join('\n')
}
