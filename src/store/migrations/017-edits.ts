import type { Migration } from './migration.ts'

export const edits: Migration = ({ integer }) => `
alter table messages add column edited_at ${integer};
alter table messages add column deleted_at ${integer}
`
