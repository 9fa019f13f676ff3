import { readFileSync } from 'node:fs'
import { stringify } from 'yaml'

export interface NewProject {
  project: string
  forge: { name: string; title: string; template: string }
  repo: string | null
  multiRepo: boolean
  /** Only if it is not the usual one. */
  remote?: string | undefined
  /** Those that were detected. */
  checks: string[]
}

const ROLES = ['lead', 'worker', 'reviewer']

const LOCAL = `# Your own settings for this project. They override config.yaml, and git ignores this file.

# permissions: edits
# harness: claude
`

/** The files of a new `.bullpen/`, by their paths in it. */
export function projectTemplate(project: NewProject): Record<string, string> {
  const bundled = (role: string) => readFileSync(new URL(`../../prompts/roles/${role}.md`, import.meta.url), 'utf8')
  return {
    'config.yaml': settingsOf(project),
    'config.local.yaml': LOCAL,
    '.gitignore': 'config.local.yaml\n*.bak\n',
    ...Object.fromEntries(ROLES.map((role) => [`roles/${role}.md`, bundled(role)])),
  }
}

function settingsOf({ project, forge, repo, multiRepo, remote, checks }: NewProject): string {
  const set = (settings: object) => stringify(settings).trimEnd()
  return [
    '# The prefix of its channels and agents, so that projects can share a hub.',
    set({ project }),
    '',
    '# Where issues and pull requests live: github, gitea (also for Forgejo), or local for a Markdown backlog and plain branches.',
    set({ forge: forge.name, ...(multiRepo ? { multi_repo: true } : repo && { repo, remote }) }),
    forge.template,
    '',
    '# What has to pass before work counts as done. Left out, it is detected.',
    `# checks: ${JSON.stringify(checks.length > 0 ? checks : ['make test'])}`,
    '',
  ].join('\n')
}
