import type { Command } from 'commander'
import type { Shell } from '../shell.ts'

export function addKnowledgeCommands(_program: Command, _shell: Shell): void {}
