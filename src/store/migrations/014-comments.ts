import type { Migration } from './migration.ts'

export const comments: Migration = ({ integer }) => `
create table reviews (
  id ${integer} primary key, change_id ${integer} not null references changes, key text, author text not null,
  is_agent ${integer} not null, verdict text not null, text text not null, at ${integer} not null
);
create index reviews_by_change on reviews (change_id, id);
create table comments (
  id ${integer} primary key, change_id ${integer} not null references changes, parent_id ${integer},
  author text not null, is_agent ${integer} not null, text text not null, draft_of text references members,
  anchor text, severity text, resolved_by text, on_forge ${integer} not null, created_at ${integer} not null
);
create index comments_by_change on comments (change_id, id)
`
