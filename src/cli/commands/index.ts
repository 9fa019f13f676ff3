import type { Command } from 'commander'
import { addHelp } from '../help.ts'
import { addDecisionCommands } from '../knowledge/decisions.ts'
import { addExpertCommands } from '../knowledge/experts.ts'
import { addHandoffCommand } from '../knowledge/handoff.ts'
import { addNotesCommands } from '../knowledge/notes.ts'
import { addTaskCommands } from '../knowledge/tasks.ts'
import type { Shell } from '../shell.ts'
import { addAgentCommands } from './agents.ts'
import { addApprovalCommands } from './approvals.ts'
import { addChannelCommands } from './channels.ts'
import { addDoctorCommands } from './doctor.ts'
import { addGrantCommands } from './grants.ts'
import { addHubCommands } from './hub.ts'
import { addInstallationCommands } from './installation.ts'
import { addIrcCommand } from './irc.ts'
import { addLearningCommands } from './learning.ts'
import { addMachineCommands } from './machines.ts'
import { addMemberCommands } from './members.ts'
import { addMilestoneCommands } from './milestones.ts'
import { addReadCommands } from './read.ts'
import { addRunCommands } from './runs.ts'
import { addSendCommands } from './send.ts'
import { addServiceCommand } from './service.ts'
import { addSpawnCommand } from './spawn.ts'
import { addSpendCommands } from './spend.ts'
import { addStandingCommands } from './standing.ts'
import { addStoreCommands } from './store.ts'
import { addSupervisionCommands } from './supervision.ts'
import { addTerminalCommands } from './terminals.ts'
import { addWatchCommands } from './watches.ts'
import { addWebCommands } from './web.ts'
import { addWebhookCommands } from './webhooks.ts'

export { withHarnessArgumentsApart } from './terminals.ts'

export function addAllCommands(program: Command, shell: Shell): void {
  addHubCommands(program, shell)
  addDoctorCommands(program, shell)
  addInstallationCommands(program, shell)
  addSendCommands(program, shell)
  addReadCommands(program, shell)
  addIrcCommand(program, shell)
  addWebCommands(program, shell)
  addSpawnCommand(program, shell)
  addAgentCommands(program, shell)
  addApprovalCommands(program, shell)
  addGrantCommands(program, shell)
  addTerminalCommands(program, shell)
  addSupervisionCommands(program, shell)
  addSpendCommands(program, shell)
  addStoreCommands(program, shell)
  addStandingCommands(program, shell)
  addServiceCommand(program, shell)
  addMachineCommands(program, shell)
  addWebhookCommands(program, shell)
  addDecisionCommands(program, shell)
  addExpertCommands(program, shell)
  addTaskCommands(program, shell)
  addNotesCommands(program, shell)
  addHandoffCommand(program, shell)
  addRunCommands(program, shell)
  addMilestoneCommands(program, shell)
  addWatchCommands(program, shell)
  addLearningCommands(program, shell)
  addChannelCommands(program, shell)
  addMemberCommands(program, shell)
  addHelp(program)
}
