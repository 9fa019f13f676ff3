import type { Command } from 'commander'
import type { Shell } from '../shell.ts'
import { addAgentCommands } from './agents.ts'
import { addApprovalCommands } from './approvals.ts'
import { addChannelCommands } from './channels.ts'
import { addHubCommands } from './hub.ts'
import { addIrcCommand } from './irc.ts'
import { addMemberCommands } from './members.ts'
import { addReadCommands } from './read.ts'
import { addSendCommands } from './send.ts'
import { addSpawnCommand } from './spawn.ts'
import { addTerminalCommands } from './terminals.ts'

export { withHarnessArgumentsApart } from './terminals.ts'

export function addAllCommands(program: Command, shell: Shell): void {
  addHubCommands(program.commandsGroup('Run the hub:'), shell)
  addSendCommands(program.commandsGroup('Talk:'), shell)
  addReadCommands(program, shell)
  addIrcCommand(program, shell)
  addSpawnCommand(program.commandsGroup('Work with agents:'), shell)
  addAgentCommands(program, shell)
  addApprovalCommands(program, shell)
  addTerminalCommands(program.commandsGroup('Work in a terminal:'), shell)
  addChannelCommands(program.commandsGroup('Organise the team:'), shell)
  addMemberCommands(program, shell)
}
