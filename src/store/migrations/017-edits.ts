import type { Migration } from './migration.ts'

export const edits: Migration = () => ''
