import type { Evidence } from '../../protocol/features/runs/evidence.ts'
import type { WorkerHandoff } from '../../protocol/features/runs/run.ts'

/** What a turn came to. Nothing in it is a model's wording, so saying the same thing differently changes nothing. */
export interface Sample {
  /** The tree, and how each check ended on it. */
  result: string
  stepsDone: number
}

const LONGEST_CYCLE = 4

export function sampleOf(evidence: Evidence | null, handoff: WorkerHandoff | null): Sample {
  const result = [evidence?.tree, ...(evidence?.checks ?? []).map(({ exitCode }) => exitCode)].join(' ')
  return { result, stepsDone: handoff?.plan.filter(({ status }) => status === 'completed').length ?? 0 }
}

export function withSample(samples: Sample[], sample: Sample, repeats: number): Sample[] {
  return [...samples, sample].slice(-Math.max(repeats, LONGEST_CYCLE * 2))
}

/** Says how the run is going nowhere, if it is. */
export function stallIn(samples: Sample[], repeats: number): string | undefined {
  if (isCycle(samples, 1, repeats)) return `${repeats} turns in a row left the same files and check results`
  for (let period = 2; period <= LONGEST_CYCLE; period++) {
    const varies = new Set(samples.slice(-period).map(({ result }) => result)).size > 1
    if (varies && isCycle(samples, period, period * 2)) return `the files go round the same ${period} states`
  }
  return undefined
}

/** Progress is more steps done than ever before, so that closing and reopening one does not count. */
function isCycle(samples: Sample[], period: number, length: number): boolean {
  if (samples.length < length) return false
  const recent = samples.slice(-length)
  const best = Math.max(...samples.slice(0, samples.length - length + period).map(({ stepsDone }) => stepsDone))
  return recent.slice(period).every(({ result, stepsDone }, at) => result === recent[at]?.result && stepsDone <= best)
}
