import type { Migration } from './migration.ts'

export const accounts: Migration = () => `
alter table agents add column sign_in text;
alter table usage add column estimated integer not null default 0;
alter table vitals add column model text;
alter table vitals add column plan text;
alter table escalations add column model text;
alter table escalations add column retry text
`
