import type { Migration } from './migration.ts'

export const comments: Migration = () => ''
