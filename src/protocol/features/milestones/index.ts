import { z } from 'zod'
import { ChannelName, Id, Limit, Text } from '../../core/fields.ts'
import { Done, internal, OWNERS, operation, quick, repeatable, TEAM } from '../../core/operation.ts'
import { Approval, Judgement } from '../approvals/approval.ts'
import { IssueText, Milestone, MilestonePreview, MilestoneRequest, Resumption } from './milestone.ts'

const id = Id.describe("A milestone's id, or its name")

export const operations = {
  // Checks run unsandboxed, so whoever starts a milestone can run any command on its runner.
  'milestones.start': operation(
    'Start a milestone, and return once it is recorded. No issue is begun before a person approves the plan',
    OWNERS,
    { ...MilestoneRequest.shape, on: Id.optional().describe('The name of the runner to place it on') },
    Milestone,
  ),
  'milestones.preview': repeatable(
    'Say which issues a milestone would take, and what it would leave out and why. Nothing is stored',
    OWNERS,
    { ...MilestoneRequest.shape, on: Id.optional().describe('The name of the runner that would have it') },
    MilestonePreview,
  ),
  'milestones.list': quick('List milestones, newest first', TEAM, { limit: Limit.default(20) }, z.array(Milestone)),
  'milestones.get': quick("Fetch one milestone's board", TEAM, { id }, Milestone),
  'milestones.pause': operation("Stop a milestone's agents and merges until it is resumed", OWNERS, { id }, Milestone),
  'milestones.resume': operation(
    'Go on with a paused or blocked milestone, or change the limits of one that is going',
    OWNERS,
    { id, ...Resumption.shape },
    Milestone,
  ),
  'milestones.stop': operation('End a milestone for good. Unmerged work is saved to refs', OWNERS, { id }, Milestone),

  'milestones.consult': internal.quick(
    "As a milestone's driver, open an approval that only a person can give. A repeat of the key gives its state",
    TEAM,
    { key: Id, judgement: Judgement, summary: Text.max(400), detail: Text.max(200_000) },
    Approval,
  ),
  'milestones.amend': internal.quick(
    "As a milestone's driver, store the text of issues that were added or edited. Says why it takes none of some",
    TEAM,
    { issues: z.array(IssueText).max(1000) },
    z.object({ refused: z.array(z.object({ number: z.int(), reason: z.string() })) }),
  ),
  'milestones.withdraw': internal.quick(
    "As a milestone's driver, cancel its open approvals",
    TEAM,
    { keep: z.array(Id).max(1000).describe('The keys of those that still stand') },
    Done,
  ),
  'milestones.convene': internal.quick(
    "As a milestone's driver, make an issue's channel, with the lead and whoever started the milestone in it",
    TEAM,
    { channel: ChannelName },
    Done,
  ),
}
