import type { Migration } from './migration.ts'

export const attachments: Migration = ({ integer }) => `
alter table messages add column attachments text;
create table file_chunks (
  upload text not null, number ${integer} not null, base64 text not null, primary key (upload, number)
);
create table uploads (
  id text primary key, member_id text not null references members, hash text unique, created_at ${integer} not null
);
create index uploads_unfinished on uploads (created_at) where hash is null;
create table attachments (
  id text primary key, member_id text not null references members, message_seq ${integer} references messages,
  upload text not null references uploads, facts text not null, created_at ${integer} not null
);
create index attachments_by_message on attachments (message_seq, created_at);
create index attachments_by_upload on attachments (upload)
`
