import type { Kinds } from './engine/drivers.ts'

export const KINDS: Kinds = {
  run: async () => (await import('./run/index.ts')).runCode,
  milestone: async () => (await import('./milestone/index.ts')).milestoneCode,
}
