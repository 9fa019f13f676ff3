import type { Migration } from './migration.ts'

export const search: Migration = () => ''
