import type { Migration } from './migration.ts'

export const machines: Migration = ({ integer }) => `
-- It led SQLite to walk a member's whole history, where deliveries_by_state goes straight to the open ones.
drop index deliveries_by_member;

create table duty_leases (
  duty text primary key,
  holder text not null,
  expires_at ${integer} not null
);

create table invites (
  hash text primary key,
  name text,
  member_id text references members,
  role text not null,
  invited_by text not null references members,
  expires_at ${integer} not null
)
`
