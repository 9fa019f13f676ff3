export interface Figure {
  measure: string
  result: string
  target?: string
  met?: boolean
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  const middle = (sorted.length - 1) / 2
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2
}

/** A figure that compares the median times of two things measured in the same run. */
export function timeRatio(measure: string, ours: number[], theirs: number[], atMost?: number): Figure {
  const ratio = median(ours) / median(theirs)
  const result = `${ratio.toFixed(2)}x (${median(ours).toFixed(1)} ms against ${median(theirs).toFixed(1)} ms)`
  return atMost === undefined
    ? { measure, result }
    : { measure, result, target: `at most ${atMost}x`, met: ratio <= atMost }
}

export function asTableRow({ measure, result, target, met }: Figure): string {
  return `| ${measure} | ${result} | ${target ? `${target}: ${met ? 'met' : 'MISSED'}` : ''} |`
}
