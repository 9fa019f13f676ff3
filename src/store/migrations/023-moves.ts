import type { Migration } from './migration.ts'

export const moves: Migration = () => 'alter table turns add column cwd text'
