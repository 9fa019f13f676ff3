import type { ContextAction, ContextReport } from './agent.ts'

export function describeContext(action: ContextAction, report: ContextReport & { name: string }): string {
  const { name, state, usage } = report
  if (action === 'usage') {
    if (!usage) return `There is no figure for ${name}'s context: it is parked, or its harness has not given one.`
    const { tokens, windowTokens } = usage
    const share = windowTokens ? ` of ${windowTokens} (${Math.round((100 * tokens) / windowTokens)}%)` : ''
    return `${name}'s context holds ${tokens} tokens${share}.`
  }
  const changed = action === 'compact' ? 'compacted' : 'cleared'
  switch (state) {
    case 'done':
      return `${name}'s context is ${changed}. Its messages and inbox are untouched.`
    case 'scheduled':
      return `${name}'s context will be ${changed} when this turn ends.`
    case 'running':
      return `${name}'s context is still being ${changed}. \`bullpen tail ${name}\` will show the outcome.`
  }
}
