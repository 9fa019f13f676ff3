import type { Migration } from './migration.ts'

export const supervision: Migration = ({ integer }) => `
create table vitals (
  member_id text primary key references members,
  project text,
  account text,
  mode text,
  usual_mode text,
  strikes ${integer} not null,
  struck_by text,
  failed_turns ${integer} not null,
  quota_errors ${integer} not null,
  context_tokens ${integer},
  context_window ${integer}
);

create table findings (
  id ${integer} primary key,
  member_id text not null references members,
  key text not null,
  source text not null,
  author text,
  verdict text not null,
  text text not null,
  action text not null,
  unheard ${integer} not null,
  at ${integer} not null
);
create unique index findings_by_key on findings (member_id, key);
create index findings_by_unheard on findings (member_id, unheard);

create table halts (
  turn_id ${integer} primary key references turns,
  drop_reason text
);

create table team_pause (
  since ${integer} primary key
);

create table escalations (
  id ${integer} primary key,
  kind text not null,
  member_id text references members,
  project text,
  account text,
  budget_id ${integer},
  turn_id ${integer} references turns,
  reason text not null,
  until ${integer},
  created_at ${integer} not null,
  resolution text
);
create index escalations_open on escalations (id) where resolution is null;

create table webhooks (
  name text primary key,
  url text not null,
  secret text not null,
  format text not null,
  events text not null,
  owner_id text not null references members,
  seq ${integer} not null,
  last_sent_at ${integer},
  last_error text,
  reported ${integer} not null
);

create table outbox (
  id text primary key,
  webhook text not null references webhooks,
  seq ${integer} not null,
  payload text not null,
  attempts ${integer} not null,
  due_at ${integer} not null,
  outcome text
);
create index outbox_by_due on outbox (webhook, due_at, seq)
`
