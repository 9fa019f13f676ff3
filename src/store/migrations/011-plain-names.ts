import type { Migration } from './migration.ts'

export const plainNames: Migration = () => `
alter table messages rename column irc to gateway_fields;
update messages set gateway_fields = '{"irc":' || gateway_fields || '}' where gateway_fields is not null;
alter table hires rename to workflow_agents;
alter table room_questions rename to tag_questions;
alter table duty_leases rename to job_leases;
alter table job_leases rename column duty to name;
alter table guests rename column door to listener
`
