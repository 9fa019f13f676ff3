import type { Migration } from './migration.ts'

export const knowledge: Migration = ({ integer }) => `
create table tasks (
  id ${integer} primary key,
  channel_id text not null references channels,
  title text not null,
  body text not null,
  state text not null,
  managed ${integer} not null,
  rights text not null,
  author_id text not null references members,
  owner_id text references members,
  note text,
  idempotency_key text,
  created_at ${integer} not null,
  updated_at ${integer} not null
);
create index tasks_by_state on tasks (state, id);
create index tasks_by_owner on tasks (owner_id, state) where owner_id is not null;
create unique index tasks_by_key on tasks (author_id, idempotency_key) where idempotency_key is not null;

create table task_needs (
  task_id ${integer} not null references tasks,
  needs_id ${integer} not null references tasks,
  primary key (task_id, needs_id)
);
create index task_needs_by_needed on task_needs (needs_id);

create table notes (
  channel_id text not null references channels,
  version ${integer} not null,
  text text not null,
  author_id text not null references members,
  created_at ${integer} not null,
  primary key (channel_id, version)
);

create table edits (
  host_id text not null references hosts,
  path text not null,
  member_id text not null references members,
  told text not null,
  at ${integer} not null,
  primary key (host_id, path, member_id)
);
create index edits_by_member on edits (member_id, at);

alter table threads add column state text not null default 'open';
alter table threads add column summary text;
alter table threads add column split_from ${integer} references threads;
alter table threads add column supersedes ${integer} references threads;
create index threads_by_superseded on threads (supersedes) where supersedes is not null;
create index thread_tags_by_tag on thread_tags (tag, thread_id);

create table decisions (
  thread_id ${integer} primary key references threads,
  message_seq ${integer} not null references messages,
  lineage ${integer} not null references threads,
  position ${integer} not null,
  superseded_by ${integer} references threads,
  decided_by text not null references members,
  decided_at ${integer} not null,
  unique (lineage, position)
);
create unique index decisions_current on decisions (lineage) where superseded_by is null;

create table decision_terms (
  term text not null,
  lineage ${integer} not null references threads,
  primary key (term, lineage)
);

create table subscriptions (
  tag text not null,
  member_id text not null references members,
  asked_seq ${integer} not null,
  primary key (tag, member_id)
);

create table room_questions (
  message_seq ${integer} primary key references messages,
  tags text not null,
  asked text not null,
  due_at ${integer} not null
);
create index room_questions_by_time on room_questions (due_at);

create table handoffs (
  id ${integer} primary key,
  from_id text not null references members,
  to_id text not null references members,
  harness text,
  rights text not null,
  channel_id text not null references channels,
  thread_id ${integer} not null references threads,
  request_seq ${integer} not null references messages,
  briefing_seq ${integer} references messages,
  state text not null,
  call_id ${integer},
  due_at ${integer} not null,
  created_at ${integer} not null
);
create index handoffs_by_state on handoffs (state, id);
create index handoffs_by_thread on handoffs (thread_id);
alter table agents add column handing_off ${integer} not null default 0;
`
