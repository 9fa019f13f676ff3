/** What `work` gives, or undefined if it throws, for whatever reason. */
export function orUndefined<T>(work: () => T): T | undefined {
  try {
    return work()
  } catch {
    return undefined
  }
}
