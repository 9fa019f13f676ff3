import type { Migration } from './migration.ts'

export const moves: Migration = ({ integer }) => `alter table agents add column moved_seq ${integer}`
