import type { Migration } from './migration.ts'

export const spend: Migration = ({ integer }) => `
create table usage (
  member_id text not null references members,
  key text not null,
  purpose text not null,
  channel_id text references channels,
  thread_id ${integer},
  project text,
  model text,
  at ${integer} not null,
  day text not null,
  input_tokens ${integer} not null,
  output_tokens ${integer} not null,
  cache_read_tokens ${integer} not null,
  cache_write_tokens ${integer} not null,
  cost_usd double precision,
  turns ${integer} not null,
  primary key (member_id, key)
);
create index usage_by_day on usage (day);
create index usage_by_channel on usage (channel_id);
create index usage_by_thread on usage (thread_id) where thread_id is not null;

create table budgets (
  id ${integer} primary key,
  member_id text references members,
  project text,
  period text not null,
  limits text not null,
  day text not null,
  tokens ${integer} not null,
  cost_usd double precision not null,
  turns ${integer} not null,
  state text not null
)
`
