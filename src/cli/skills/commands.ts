import type { Command } from 'commander'
import { addGroup } from '../memory/whose.ts'
import type { Shell } from '../shell/shell.ts'

const load = () => import('./skills.ts')

export function addSkillCommands(program: Command, shell: Shell): void {
  const { group, add, whose } = addGroup(program, 'skills', 'see the skills that agents are given')
  group.alias('skill')
  add('list', 'list them, with their use and their problems', true).action(async () =>
    (await load()).list(shell, whose()),
  )
  add('show <name>', 'print one, given its name or an alias').action(async (name: string) =>
    (await load()).show(shell, whose(), name),
  )
  add('reload', 'have running agents take up changes at their next wake').action(async () =>
    (await load()).reload(shell, whose()),
  )
}
