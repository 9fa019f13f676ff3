import type { Command } from 'commander'
import { addAgentCommands } from './agents/commands.ts'
import { addPauseCommands } from './agents/pause-commands.ts'
import { addSpawnCommands } from './agents/spawn-commands.ts'
import { addApprovalCommands } from './approvals/commands.ts'
import { addAuditCommand } from './audit/commands.ts'
import { addBridgeCommands } from './bridges/commands.ts'
import { addChangeCommands } from './changes/commands.ts'
import { addChannelCommands } from './channels/commands.ts'
import { addCompletionCommands } from './completion/commands.ts'
import { addDecisionCommands } from './decisions/commands.ts'
import { addDemoCommand } from './demo/commands.ts'
import { addDoctorCommands } from './doctor/commands.ts'
import { addExpertCommands } from './experts/commands.ts'
import { addGrantCommands } from './grants/commands.ts'
import { addHandoffCommand } from './handoffs/commands.ts'
import { addHelp } from './help.ts'
import { addHubCommands } from './hub/commands.ts'
import { addServiceCommand } from './hub/service/commands.ts'
import { addIrcCommand } from './irc/commands.ts'
import { addLoginCommands } from './logins/commands.ts'
import { addMemberCommands } from './members/commands.ts'
import { addMemoryCommands } from './memory/commands.ts'
import { addEditCommands } from './messages/edit-commands.ts'
import { addReadCommands } from './messages/read-commands.ts'
import { addSendCommands } from './messages/send-commands.ts'
import { addMilestoneCommands } from './milestones/commands.ts'
import { addNotesCommands } from './notes/commands.ts'
import { addProjectCommands } from './projects/commands.ts'
import { addRunnerCommands } from './runners/commands.ts'
import { addRunCommands } from './runs/commands.ts'
import { addScheduleCommands } from './schedules/commands.ts'
import type { Shell } from './shell/shell.ts'
import { addSkillCommands } from './skills/commands.ts'
import { addSpendCommands } from './spend/commands.ts'
import { addStoreCommands } from './store/commands.ts'
import { addSupervisionCommands } from './supervision/commands.ts'
import { addTaskCommands } from './tasks/commands.ts'
import { addTerminalCommands } from './terminal/commands.ts'
import { addThreadCommands } from './threads/commands.ts'
import { addUninstallCommand } from './uninstall/commands.ts'
import { addWatchCommands } from './watches/commands.ts'
import { addWebCommands } from './web/commands.ts'
import { addWebhookCommands } from './webhooks/commands.ts'

export { withHarnessArgumentsApart } from './terminal/commands.ts'

/** Every command but `send` loads all of these, so they import what is slow to load only when they run. */
export function addAllCommands(program: Command, shell: Shell): void {
  addAgentCommands(program, shell)
  addApprovalCommands(program, shell)
  addAuditCommand(program, shell)
  addBridgeCommands(program, shell)
  addChangeCommands(program, shell)
  addChannelCommands(program, shell)
  addCompletionCommands(program, shell)
  addDecisionCommands(program, shell)
  addDemoCommand(program, shell)
  addDoctorCommands(program, shell)
  addEditCommands(program, shell)
  addExpertCommands(program, shell)
  addGrantCommands(program, shell)
  addHandoffCommand(program, shell)
  addHubCommands(program, shell)
  addIrcCommand(program, shell)
  addLoginCommands(program, shell)
  addMemberCommands(program, shell)
  addMemoryCommands(program, shell)
  addMilestoneCommands(program, shell)
  addNotesCommands(program, shell)
  addPauseCommands(program, shell)
  addProjectCommands(program, shell)
  addReadCommands(program, shell)
  addRunCommands(program, shell)
  addRunnerCommands(program, shell)
  addScheduleCommands(program, shell)
  addSendCommands(program, shell)
  addServiceCommand(program, shell)
  addSkillCommands(program, shell)
  addSpawnCommands(program, shell)
  addSpendCommands(program, shell)
  addStoreCommands(program, shell)
  addSupervisionCommands(program, shell)
  addTaskCommands(program, shell)
  addTerminalCommands(program, shell)
  addThreadCommands(program, shell)
  addUninstallCommand(program, shell)
  addWatchCommands(program, shell)
  addWebCommands(program, shell)
  addWebhookCommands(program, shell)
  addHelp(program)
}
