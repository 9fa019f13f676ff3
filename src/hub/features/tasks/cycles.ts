/** The way from a task back to itself, if it has one. */
export function cycleThrough(start: number, needs: ReadonlyMap<number, readonly number[]>): number[] | undefined {
  const reachedFrom = new Map<number, number>()
  const queue = [start]
  for (const task of queue) {
    for (const needed of needs.get(task) ?? []) {
      if (reachedFrom.has(needed)) continue
      reachedFrom.set(needed, task)
      queue.push(needed)
    }
  }
  if (!reachedFrom.has(start)) return undefined
  const way = [start]
  for (let at = reachedFrom.get(start); at !== undefined && at !== start; at = reachedFrom.get(at)) way.push(at)
  return [start, ...way.reverse()]
}
