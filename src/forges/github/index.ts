import type { ForgeKind } from '../kind.ts'

export const github: ForgeKind = {
  name: 'github',
  title: 'GitHub',
  hosted: true,
  pollSeconds: (settings) => settings.pollSeconds,
  template: `
# The logins that are asked to review, and whose approval on GitHub counts.
# approvers: [your-login]

# For GitHub Enterprise. Your token is sent there.
# github_api_url: https://github.example.com/api/v3`,
  // An SSH alias for a second account is commonly `github.com-work`.
  isAt: (host) => /^((www|ssh)\.)?github\.com(-[\w-]+)?$/.test(host),
  selfHostedAdvice: (repo) =>
    `If that is GitHub Enterprise, ${repo ? `add --repo ${repo} and set github_api_url` : 'set github_api_url in .bullpen/config.yaml'}.`,
  load: async (machine) => (await import('./forge.ts')).gitHubForges(machine),
}
