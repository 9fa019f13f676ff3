import type { Migration } from './migration.ts'

export const viewed: Migration = () => ''
