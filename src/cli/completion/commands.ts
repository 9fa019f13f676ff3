import { Argument, type Command } from 'commander'
import type { Shell } from '../shell/shell.ts'

export function addCompletionCommands(program: Command, shell: Shell): void {
  program
    .command('completion')
    .description('print the script that completes commands, flags and names in your shell')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(async (name: 'bash' | 'zsh' | 'fish') => {
      const { SCRIPTS } = await import('./completion.ts')
      shell.result({ shell: name, script: SCRIPTS[name] }, ({ script }) => script)
    })

  program
    .command('__complete', { hidden: true })
    .argument('<line>')
    .action(async (line: string) => {
      const candidates = await (await import('./completion.ts')).complete(program, shell, line)
      for (const candidate of candidates) shell.say(candidate.filter(Boolean).join('\t'))
      if (candidates.length === 0) process.exitCode = 1
    })
}
