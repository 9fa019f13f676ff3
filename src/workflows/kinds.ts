import type { Kinds } from './drivers.ts'

export const KINDS: Kinds = {}
