import type { Migration } from './migration.ts'

export const team: Migration = ({ integer, searchTables }) => `
create table events (
  seq ${integer} primary key,
  at ${integer} not null,
  type text not null,
  audience text not null,
  data text
);

create table members (
  id text primary key,
  name text not null,
  kind text not null,
  role text not null,
  created_at ${integer} not null,
  archived_at ${integer}
);

create table names (
  key text primary key,
  member_id text not null references members
);

create table credentials (
  hash text primary key,
  member_id text not null references members,
  kind text not null,
  created_at ${integer} not null
);
create index credentials_by_member on credentials (member_id);

create table channels (
  id text primary key,
  key text not null unique,
  name text,
  topic text not null,
  topic_by text,
  topic_at ${integer},
  dm_a text references members,
  dm_b text references members,
  audience text not null,
  created_by text references members,
  created_at ${integer} not null
);

create table projects (
  root text primary key,
  name text not null unique,
  channel_id text not null references channels,
  seq ${integer} not null
);

create table memberships (
  channel_id text not null references channels,
  member_id text not null references members,
  wake text not null,
  primary key (channel_id, member_id)
);
create index memberships_listening on memberships (channel_id, wake);

create table threads (
  id ${integer} primary key,
  channel_id text not null references channels,
  title text not null,
  author_id text not null references members,
  created_at ${integer} not null
);
create index threads_by_channel on threads (channel_id, id);

create table thread_tags (
  thread_id ${integer} not null references threads,
  tag text not null,
  primary key (thread_id, tag)
);

create table turns (
  id ${integer} primary key,
  member_id text not null references members,
  channel_id text not null references channels,
  thread_id ${integer} references threads,
  rights text not null,
  asks text not null,
  hop ${integer} not null,
  chain ${integer} not null,
  answered ${integer} not null,
  started_at ${integer} not null,
  ended_at ${integer}
);
create index turns_by_member on turns (member_id, id);

create table messages (
  seq ${integer} primary key,
  channel_id text not null references channels,
  thread_id ${integer} references threads,
  main_line ${integer} not null,
  author_id text not null references members,
  kind text not null,
  intent text not null,
  text text not null,
  details text,
  action text,
  artifacts text,
  irc text,
  reply_to ${integer} references messages,
  hop ${integer} not null,
  chain ${integer} not null,
  turn_id ${integer} references turns,
  idempotency_key text,
  created_at ${integer} not null
);
create index messages_by_channel on messages (channel_id, seq);
create index messages_by_thread on messages (thread_id, seq) where thread_id is not null;
create unique index messages_by_key on messages (author_id, idempotency_key) where idempotency_key is not null;

create table cursors (
  member_id text not null references members,
  channel_id text not null references channels,
  thread_id ${integer} not null,
  seq ${integer} not null,
  primary key (member_id, channel_id, thread_id)
);

create table deliveries (
  id ${integer} primary key,
  message_seq ${integer} not null references messages,
  member_id text not null references members,
  cause text not null,
  intent text not null,
  rights text not null,
  channel_id text not null references channels,
  thread_id ${integer} references threads,
  asks text not null,
  owed ${integer} not null,
  answer_seq ${integer},
  hop ${integer} not null,
  state text not null,
  note text,
  attempts ${integer} not null,
  handovers ${integer} not null,
  due_at ${integer} not null,
  settling ${integer} not null,
  lease text,
  lease_expires_at ${integer},
  turn_id ${integer} references turns,
  created_at ${integer} not null,
  unique (message_seq, member_id)
);
create index deliveries_by_state on deliveries (member_id, state, id);
create index deliveries_by_member on deliveries (member_id, id);
create index deliveries_by_turn on deliveries (turn_id) where turn_id is not null;
create index deliveries_leased on deliveries (lease_expires_at) where lease_expires_at is not null;
create index deliveries_owed on deliveries (message_seq) where owed = 1;
create index deliveries_settling on deliveries (due_at) where settling = 1;

create table away (
  member_id text primary key references members,
  text text not null
);

create table guests (
  member_id text primary key references members,
  door text not null,
  live_until ${integer} not null
);

create table read_markers (
  member_id text not null references members,
  target text not null,
  at ${integer} not null,
  primary key (member_id, target)
);

create table halted_chains (
  chain ${integer} primary key
);

create table hosts (
  id text primary key,
  member_id text not null references members,
  name text not null,
  capabilities text not null,
  live_until ${integer} not null,
  unique (member_id, name)
);

create table leases (
  member_id text primary key references members,
  host_id text not null references hosts
);

create table host_calls (
  id ${integer} primary key,
  host_id text not null references hosts,
  call text not null,
  reply text,
  expires_at ${integer} not null
);

create table agents (
  member_id text primary key references members,
  host_id text not null references hosts,
  spec text not null,
  state text not null,
  error text,
  session_id text,
  pid ${integer},
  branch text,
  permissions text
);

create table approvals (
  id text primary key,
  seq ${integer} not null,
  member_id text not null references members,
  key text not null,
  tool text not null,
  summary text not null,
  detail text not null,
  paths text,
  questions text,
  terminal ${integer} not null,
  overseer_id text not null references members,
  escalated ${integer} not null,
  messages text not null,
  due_at ${integer} not null,
  state text not null,
  answers text,
  decided_by text references members,
  reason text,
  created_at ${integer} not null,
  closed_at ${integer},
  unique (member_id, key)
);
create index approvals_by_state on approvals (state, seq);
create index approvals_by_closing on approvals (closed_at);

create table approval_rules (
  id ${integer} primary key,
  member_id text not null references members,
  tool text not null,
  subject text not null,
  created_by text not null references members
);

create table activity (
  member_id text not null references members,
  id ${integer} not null,
  kind text not null,
  text text not null,
  at ${integer} not null,
  primary key (member_id, id)
);

${searchTables};

insert into meta (key, value) values ('seq', 0), ('indexed_seq', 0)
`
