import type { Command } from 'commander'
import type { Shell } from '../shell.ts'

export function addRunCommands(_program: Command, _shell: Shell): void {}
