import type { Migration } from './migration.ts'

/** The index gains the starts of words, so the hub builds it again. */
export const search: Migration = ({ searchTables }) => `
drop table search;
${searchTables};
update meta set value = 0 where key = 'indexed_seq'
`
