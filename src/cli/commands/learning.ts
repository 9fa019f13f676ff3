import type { Command } from 'commander'
import { limitOption } from '../input.ts'
import type { WhoseFlags } from '../learning/whose.ts'
import type { Shell } from '../shell.ts'

const skills = () => import('../learning/skills.ts')

export function addLearningCommands(program: Command, shell: Shell): void {
  const memory = async () => {
    const commands = await import('../learning/memory.ts')
    await commands.reachHub(shell)
    return commands
  }
  const group = (name: string, description: string) => {
    const parent = program
      .command(name)
      .description(description)
      .option('--agent <name>', "by default the project's standing agent")
      .option('--role <role>', "the project's short-lived agents of this role")
    const add = (usage: string, summary: string, isDefault = false) =>
      parent.command(usage, { isDefault }).description(summary)
    return { parent, add, whose: () => parent.opts<WhoseFlags>() }
  }

  const ofMemory = group('memory', 'see and change what agents remember')
  ofMemory
    .add('status', 'list the files and their problems, and commit edits by hand', true)
    .action(async () => (await memory()).status(shell, ofMemory.whose()))
  ofMemory
    .add('diff [commit]', 'show a change; by default the latest')
    .action(async (commit?: string) => (await memory()).diff(shell, ofMemory.whose(), commit))
  ofMemory
    .add('log', 'list the changes, newest first')
    .addOption(limitOption('changes', 20))
    .action(async ({ limit }: { limit?: number }) => (await memory()).log(shell, ofMemory.whose(), limit))
  ofMemory
    .add('show <path>', 'print a file')
    .action(async (path: string) => (await memory()).show(shell, ofMemory.whose(), path))
  ofMemory
    .add('search <query...>', 'find files, best match first')
    .addOption(limitOption('files', 8))
    .action(async (words: string[], { limit }: { limit?: number }) =>
      (await memory()).search(shell, ofMemory.whose(), words.join(' '), limit),
    )
  ofMemory
    .add('profile', 'list your lasting preferences')
    .action(async () => (await memory()).profile(shell, ofMemory.whose()))
  ofMemory
    .add('remember <text...>', 'record a preference for all of your agents, or with --agent for one')
    .action(async (words: string[]) => (await memory()).remember(shell, ofMemory.whose(), words.join(' ')))
  ofMemory
    .add('forget <text...>', 'undo a preference, given its id or some of its words')
    .action(async (words: string[]) => (await memory()).forget(shell, ofMemory.whose(), words.join(' ')))

  const ofSkills = group('skills', 'see the skills that agents are given')
  ofSkills.parent.alias('skill')
  ofSkills
    .add('list', 'list them, with their use and their problems', true)
    .action(async () => (await skills()).list(shell, ofSkills.whose()))
  ofSkills
    .add('show <name>', 'print one, given its name or an alias')
    .action(async (name: string) => (await skills()).show(shell, ofSkills.whose(), name))
  ofSkills
    .add('reload', 'have running agents take up changes at their next wake')
    .action(async () => (await skills()).reload(shell, ofSkills.whose()))
}
