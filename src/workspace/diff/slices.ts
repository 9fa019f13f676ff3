import { setImmediate } from 'node:timers/promises'

const ITEMS = 1000

/** Like `map`, but the hub gets a turn after every thousand items. */
export async function mapInSlices<T, U>(items: T[], each: (item: T, at: number) => U): Promise<U[]> {
  const results: U[] = []
  for (const [at, item] of items.entries()) {
    if (at > 0 && at % ITEMS === 0) await setImmediate()
    results.push(each(item, at))
  }
  return results
}
