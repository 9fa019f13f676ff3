import type { Migration } from './migration.ts'

export const changes: Migration = ({ integer }) => `
create table changes (
  id ${integer} primary key,
  host_id text not null references hosts,
  member_id text references members,
  workflow_id text references workflows,
  author text not null,
  root text not null,
  origin text not null,
  on_forge ${integer} not null,
  state text not null,
  due ${integer} not null,
  progress text not null,
  updated_at ${integer} not null
);
create index changes_by_state on changes (state, id);
create index changes_by_root on changes (root, id);
create index changes_due on changes (due, host_id)
`
