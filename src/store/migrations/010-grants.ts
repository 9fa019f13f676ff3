import type { Migration } from './migration.ts'

export const grants: Migration = ({ integer }) => `
create table grants (
  id ${integer} primary key,
  root text,
  kind text not null,
  value text not null,
  created_by text not null references members,
  created_at ${integer} not null
);

alter table approvals add column root text;
alter table approvals add column grants text;
alter table workflows add column awaited_offer text
`
