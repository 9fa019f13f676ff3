import type { Migration } from './migration.ts'

export const runs: Migration = ({ integer }) => `
create table workflows (
  id text primary key,
  seq ${integer} not null unique,
  kind text not null,
  member_id text not null references members,
  host_id text not null references hosts,
  channel_id text not null references channels,
  thread_id ${integer} not null unique references threads,
  started_by text not null references members,
  permissions text not null,
  borrows text not null,
  setup text not null,
  state text,
  activity text not null,
  driver text unique,
  checkpoint ${integer} not null,
  created_at ${integer} not null,
  updated_at ${integer} not null
);
create index workflows_by_host on workflows (host_id, activity);

create table workflow_commands (
  seq ${integer} primary key,
  workflow_id text not null references workflows,
  name text not null,
  input text not null
);

create table hires (
  workflow_id text not null references workflows,
  member_id text not null references members,
  engaged ${integer} not null,
  borrowed ${integer} not null,
  spec text not null,
  former text,
  session_id text,
  primary key (workflow_id, member_id)
);
create index hires_by_member on hires (member_id, engaged);

create table steps (
  workflow_id text not null references workflows,
  key text not null,
  member_id text not null references members,
  message_seq ${integer} not null unique references messages,
  channel_id text not null references channels,
  thread_id ${integer} references threads,
  brief text not null,
  steerable ${integer} not null,
  headline text,
  answer text,
  outcome text,
  primary key (workflow_id, key)
);
create index open_steps on steps (channel_id, member_id) where outcome is null
`
