import type { Migration } from './migration.ts'

export const requestKeys: Migration = ({ integer }) => `
create table request_keys (
  member_id text not null references members, key text not null, result text, at ${integer} not null,
  primary key (member_id, key)
);
create index request_keys_by_time on request_keys (at);
create table drafts (
  member_id text not null references members, name text not null, text text not null, primary key (member_id, name)
)
`
