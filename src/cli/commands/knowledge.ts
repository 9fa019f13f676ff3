import type { Command } from 'commander'
import { addDecisionCommands } from '../knowledge/decisions.ts'
import { addExpertCommands } from '../knowledge/experts.ts'
import { addHandoffCommand } from '../knowledge/handoff.ts'
import { addNotesCommands } from '../knowledge/notes.ts'
import { addTaskCommands } from '../knowledge/tasks.ts'
import type { Shell } from '../shell.ts'

export function addKnowledgeCommands(program: Command, shell: Shell): void {
  addDecisionCommands(program, shell)
  addExpertCommands(program, shell)
  addTaskCommands(program, shell)
  addNotesCommands(program, shell)
  addHandoffCommand(program, shell)
}
