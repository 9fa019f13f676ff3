import type { Migration } from './migration.ts'

export const turnRecords: Migration = () => ''
