import type { ForgeKind } from '../kind.ts'

/** Forgejo has the same API. */
export const gitea: ForgeKind = {
  name: 'gitea',
  title: 'Gitea or Forgejo',
  hosted: true,
  pollSeconds: (settings) => settings.pollSeconds,
  template: `
# The server. The token in GITEA_TOKEN or FORGEJO_TOKEN is sent there.
gitea_url: https://codeberg.org

# The logins that are asked to review, and whose approval on the forge counts.
# approvers: [your-login]`,
  isAt: (host) => host === 'codeberg.org',
  selfHostedAdvice: () => 'If it is Gitea or Forgejo, set forge: gitea, gitea_url and repo there.',
  load: async (machine) => (await import('./forge.ts')).giteaForges(machine),
}
