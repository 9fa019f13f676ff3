import type { Migration } from './migration.ts'

export const watches: Migration = ({ integer }) => `
create table dispatchers (
  project text primary key,
  root text not null,
  member_id text not null unique references members,
  runner_id text not null references members,
  setup text not null
);

create table watches (
  id ${integer} primary key,
  project text not null references dispatchers,
  key text not null,
  kind text not null,
  repo text,
  repo_in_names text,
  target text not null,
  channels text not null,
  consumer text references workflows,
  added_by text not null references members,
  progress text not null,
  revision ${integer} not null,
  failures ${integer} not null,
  error text,
  unique (project, key)
)
`
