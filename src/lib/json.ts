import { orUndefined } from './or-undefined.ts'

/** The value, or undefined if the text is not JSON. */
export function tryJson(text: string): unknown {
  return orUndefined(() => JSON.parse(text))
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** Models often give null for an argument that they mean to leave out. */
export function withoutNulls(input: unknown): unknown {
  return Object.fromEntries(Object.entries(input ?? {}).filter(([, value]) => value !== null))
}
