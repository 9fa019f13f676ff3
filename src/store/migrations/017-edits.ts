import type { Migration } from './migration.ts'

export const edits: Migration = ({ integer }) => `
alter table messages add column edited_at ${integer};
alter table messages add column deleted_at ${integer};

create table corrections (
  member_id text not null references members,
  message_seq ${integer} not null references messages,
  id ${integer} not null,
  primary key (member_id, message_seq)
);

create index events_by_type on events (type, seq) where data is not null and type <> 'delivery.changed' and type <> 'cursor.moved';

insert into meta (key, value) values ('pruned_seq', 0), ('expired_seq', 0), ('logs_pruned_at', 0)
`
