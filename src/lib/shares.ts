/** Divides a budget: small needs are met in full, and large ones share the rest. */
export function fairShares(needs: number[], budget: number): number[] {
  const shares = [...needs]
  let left = budget
  const shortestFirst = [...needs.entries()].sort(([, a], [, b]) => a - b)
  for (const [rank, [at, need]] of shortestFirst.entries()) {
    shares[at] = Math.min(need, Math.floor(left / (needs.length - rank)))
    left -= shares[at]
  }
  return shares
}
