/** The value, or undefined if the text is not JSON. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function tryJsonObject(text: string): Record<string, unknown> | undefined {
  const value = tryJson(text)
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? { ...value } : undefined
}

/** Models often give null for an argument that they mean to leave out. */
export function withoutNulls(input: unknown): unknown {
  return Object.fromEntries(Object.entries(input ?? {}).filter(([, value]) => value !== null))
}
