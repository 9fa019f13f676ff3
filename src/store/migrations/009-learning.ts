import type { Migration } from './migration.ts'

export const learning: Migration = ({ integer }) => `
create table preferences (
  id ${integer} primary key,
  member_id text not null references members,
  text text not null,
  source text,
  created_at ${integer} not null
);

create index preferences_by_member on preferences (member_id, id)
`
