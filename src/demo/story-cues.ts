// How a scripted model tells which step of a milestone it has been given.

const STEPS = {
  propose: 'propose the order of the work',
  plan: 'This step is its plan',
  'judge-plan': "worker's plan",
  implement: 'Carry out its accepted plan',
  review: 'Review the pull request',
  advise: 'is not getting on',
  close: 'Sum it up',
} as const

export interface Cue {
  step: keyof typeof STEPS
  /** The first issue in the brief, or 0. */
  issue: number
  worktree: string
  /** What it is to put right, if anything. */
  setback: string
  diff: string
}

/** Undefined for a prompt that is no step: someone is talking to the agent. */
export function cueIn(prompt: string): Cue | undefined {
  const brief = prompt.slice(Math.max(0, prompt.indexOf('For you, @')))
  const section = (name: string) => new RegExp(`<${name}-(\\w+)>\\n([^]*?)\\n</${name}-\\1>`).exec(brief)?.[2] ?? ''
  const step = (Object.keys(STEPS) as Cue['step'][]).find((name) => brief.includes(STEPS[name]))
  if (!step) return undefined
  return {
    step,
    issue: Number(/^#(\d+)/.exec(section('(?:outside-)?issue'))?.[1] ?? 0),
    worktree: /your worktree, `(.+?)`/.exec(brief)?.[1] ?? '',
    setback: section('to-put-right'),
    diff: section('diff'),
  }
}
