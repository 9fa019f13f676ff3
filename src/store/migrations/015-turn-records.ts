import type { Migration } from './migration.ts'

export const turnRecords: Migration = ({ integer }) => `
create table turn_records (
  turn_id ${integer} primary key references turns, member_id text not null references members, cwd text not null,
  entries ${integer} not null, characters ${integer} not null, left_out ${integer} not null, usage text, key text,
  started_at ${integer} not null
);
create index turn_records_by_member on turn_records (member_id, turn_id);
create index turn_records_by_time on turn_records (started_at);
create table turn_entries (
  turn_id ${integer} not null references turn_records, number ${integer} not null, entry text not null,
  primary key (turn_id, number)
)
`
