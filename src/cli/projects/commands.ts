import type { Command } from 'commander'
import { projectRoot } from '../../config/home.ts'
import type { Shell } from '../shell/shell.ts'
import type { InitFlags } from './init.ts'

export function addProjectCommands(program: Command, shell: Shell): void {
  program
    .command('init')
    .description("write this project's settings and role prompts to .bullpen/, and trust it")
    .option('--repo <owner/name>', 'its GitHub repository (default: that of the remote)')
    .option('--multi-repo', 'it has several repositories')
    .option('--project <name>', "the prefix of its channels and agents (default: the directory's name)")
    .option('--dry-run', 'only show what would be written')
    .option('--force', 'replace files that are there, keeping each as FILE.bak')
    .action(async (flags: InitFlags) => (await import('./init.ts')).init(shell, flags))

  program
    .command('trust')
    .description("let a project's settings, for Bullpen and for harnesses, run commands and loosen permissions")
    .argument('[directory]', 'by default this one')
    .option('--revoke', 'take the trust back')
    .action((directory: string | undefined, { revoke }: { revoke?: boolean }) =>
      trust(shell, directory ?? '.', !revoke),
    )
}

async function trust(shell: Shell, directory: string, trusted: boolean): Promise<void> {
  shell.assertPerson('trust a project')
  const root = projectRoot(shell.directory(directory))
  const { setTrust } = await import('../../config/trust.ts')
  setTrust(shell.home, root, trusted)
  const { isTrustedByClaude } = await import('../../harnesses/claude/project.ts')
  if (!trusted && isTrustedByClaude(root, shell.env))
    shell.warn([
      `Claude Code still trusts it, so its agents load its hooks and servers. To end that, take "${root}" out of "projects" in .claude.json.`,
    ])
  shell.result(
    { root, trusted },
    () => `${root} is ${trusted ? '' : 'no longer '}trusted. Agents see this when they next start.`,
  )
}
