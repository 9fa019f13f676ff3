import type { Migration } from './migration.ts'

/** What was spent before counts for a milestone if one of its agents spent it in an issue's channel while it lasted. */
export const usageByWorkflow: Migration = () => `
alter table usage add column workflow_id text;
update usage set workflow_id = coalesce(
  (select id from workflows where thread_id = usage.thread_id),
  (
    select workflows.id from workflows
    join workflow_agents on workflow_agents.workflow_id = workflows.id
    join channels on channels.id = usage.channel_id
    where workflows.kind = 'milestone' and workflow_agents.member_id = usage.member_id and channels.name like '%-issue-%'
      and usage.at >= workflows.created_at and (workflows.activity != 'ended' or usage.at <= workflows.updated_at)
    order by workflows.seq desc limit 1
  )
);
create index usage_by_workflow on usage (workflow_id) where workflow_id is not null;
create index steps_by_channel on steps (channel_id, message_seq)
`
