import type { Migration } from './migration.ts'

export const standingTeam: Migration = ({ integer }) => `
alter table agents add column permission_mode text;
alter table agents add column paused ${integer} not null default 0;
alter table agents add column ticket ${integer};
alter table agents add column may_spawn ${integer} not null default 0;
alter table agents add column spawner_id text references members;
alter table agents add column checkout text;
alter table agents add column briefed text;
`
