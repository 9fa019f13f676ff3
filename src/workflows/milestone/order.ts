interface Node {
  number: number
  dependsOn: number[]
}

/** The issues in their given order, but each after those that it depends on. `circular` are those with no such place. */
export function inOrder<T extends Node>(issues: T[]): { ordered: T[]; circular: T[] } {
  const ordered: T[] = []
  const left = [...issues]
  for (;;) {
    const at = left.findIndex(({ dependsOn }) => !left.some(({ number }) => dependsOn.includes(number)))
    if (at < 0) return { ordered, circular: left }
    ordered.push(...left.splice(at, 1))
  }
}

/** The lead may add to what an issue says that it depends on, and never take away from it. */
export function withDeclared<T extends Node>(proposed: T[], declared: Node[]): T[] {
  return proposed.map((issue) => {
    const own = declared.find(({ number }) => number === issue.number)?.dependsOn ?? []
    return { ...issue, dependsOn: [...new Set([...own, ...issue.dependsOn])] }
  })
}

export const listed = (numbers: number[]) => numbers.map((number) => `#${number}`).join(', ')
