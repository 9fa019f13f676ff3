import type { Migration } from './migration.ts'

export const viewed: Migration = ({ integer }) => `
alter table changes add column created_at ${integer} not null default 0;
update changes set created_at = updated_at;
create table change_details (
  change_id ${integer} primary key references changes, details text not null
);
create table change_looks (
  change_id ${integer} not null references changes, member_id text not null references members,
  looks text not null, viewed text not null, primary key (change_id, member_id)
);
create table visits (
  member_id text primary key references members, at ${integer} not null, away_since ${integer} not null
);
alter table messages add column routine ${integer} not null default 0
`
