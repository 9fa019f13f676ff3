import { z } from 'zod'
import { seconds, text } from '../../core/settings/values.ts'
import { ForgeName, RepoName } from './forge.ts'

const ApiUrl = z
  .url({ protocol: /^https?$/ })
  .regex(
    /^(https:\/\/[^@]+$|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/,
    'must be https, or on loopback, and hold no password',
  )

export const hubWide = {
  forgeTimeoutSeconds: seconds
    .default(30)
    .describe('How long a request to a forge, or a poll of another source, may take'),
  forgeGitSeconds: seconds.default(600).describe('How long a push, fetch or merge may take'),
  rateLimitSeconds: seconds
    .default(60)
    .describe('The first wait after a rate limit that names no time; it doubles each time'),
}

export const perProject = {
  forge: ForgeName.optional().describe(
    'Where issues and pull requests live; by default `github` if `repo` or `multi_repo` is set',
  ),
  repo: RepoName.optional().describe('The hosted repository, as OWNER/NAME'),
  multiRepo: z.boolean().default(false).describe('The project has several repositories, whose names go into its own'),
  githubApiUrl: ApiUrl.default('https://api.github.com').describe("GitHub's API, to which the token is sent"),
  giteaUrl: ApiUrl.optional().describe('The address of a Gitea or Forgejo server, to which the token is sent'),
  linearTeam: text
    .optional()
    .describe("The key of a Linear team, such as ENG, whose issues take the place of the forge's"),
  linearApiUrl: ApiUrl.default('https://api.linear.app/graphql').describe("Linear's API, to which the key is sent"),
  remote: text
    .default('origin')
    .describe('The git remote that branches are pushed to: the repository, or a fork of it'),
  baseBranch: text.optional().describe("The branch that pull requests go into; by default the repository's own"),
  backlog: text.default('BACKLOG.md').describe("The local forge's Markdown file of issues, or folder of them"),
  mergeMethod: z
    .enum(['merge', 'squash', 'rebase'])
    .optional()
    .describe('How to merge; by default the first of these that the repository allows'),
  approvers: z
    .array(text)
    .default([])
    .describe('The logins on the forge that are asked to review, and whose approval counts'),
  ciGraceSeconds: z
    .number()
    .min(0)
    .default(90)
    .describe('How long a head with no checks on a hosted forge counts as pending, since they take a moment to appear'),
}
