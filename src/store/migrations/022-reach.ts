import type { Migration } from './migration.ts'

export const reach: Migration = ({ integer }) => `
create table schedules (
  id ${integer} primary key, owner_id text not null references members, runner_id text references members,
  terms text not null, state text not null, next_at ${integer}, failures ${integer} not null, is_red ${integer} not null,
  since ${integer} not null, created_at ${integer} not null
);
create index schedules_due on schedules (next_at) where next_at is not null;
create table firings (
  id ${integer} primary key, schedule_id ${integer} not null references schedules, cause text not null, news text,
  state text not null, detail text, message_seq ${integer}, run_id text, at ${integer} not null
);
create unique index firings_by_cause on firings (schedule_id, cause);
create index firings_by_state on firings (state);
create table push_keys (public_key text primary key, private_key text not null);
create table push_subscriptions (
  id text primary key, member_id text not null references members, credential_hash text not null, subscription text not null
);
create table notices (
  id text primary key, recipient text not null, need_id text not null, remote_id text, facts text not null
);
create index notices_by_recipient on notices (recipient);
create table bridges (
  service text primary key, secrets text not null, guest_hash text not null, bot text, last_error text,
  seq ${integer} not null
);
create table bridge_codes (
  hash text primary key, service text not null, member_id text not null references members, expires_at ${integer} not null
);
create table bridge_accounts (
  service text not null, account text not null, member_id text not null references members, credential_hash text not null,
  chat text not null, cursor text, primary key (service, account)
);
create table bridge_links (
  service text not null, channel_id text not null references channels, chat text not null, title text, error text,
  member_id text references members, since ${integer} not null, cursor text,
  primary key (service, channel_id, chat)
);
create table bridge_messages (
  service text not null, chat text not null, remote_id text not null, message_seq ${integer} not null,
  thread_id ${integer}, remote_thread text, kind text not null, edited text, primary key (service, chat, remote_id)
);
create index bridge_messages_by_seq on bridge_messages (message_seq);
create index bridge_messages_by_thread on bridge_messages (thread_id) where thread_id is not null;
create table bridge_outbox (
  id ${integer} primary key, service text not null, chat text not null, action text not null, message_seq ${integer} not null,
  attachment text, attempts ${integer} not null, unanswered ${integer} not null, due_at ${integer} not null
)
`
