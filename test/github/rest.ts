import { BOT, type HostedRepository, Refused } from './repository.ts'

// The REST operations that the stand-in has. Each gives only the fields that mean something; the schema fills in the rest.

const pageOf = (repo: HostedRepository, number: number) => `http://127.0.0.1/${repo.name}/issues/${number}`

function authored(repo: HostedRepository, number: number, { author, body }) {
  const author_association = author in repo.permissions ? 'COLLABORATOR' : 'NONE'
  return { user: { login: author }, author_association, body, html_url: pageOf(repo, number) }
}

function issue(repo: HostedRepository, item) {
  return {
    ...authored(repo, item.number, { ...item, body: item.body || null }),
    number: item.number,
    node_id: `${repo.name}#${item.number}`,
    title: item.title,
    state: item.state === 'open' ? 'open' : 'closed',
    labels: item.labels.map((name) => ({ name })),
    updated_at: item.updatedAt,
    repository_url: `http://127.0.0.1/repos/${repo.name}`,
    ...(item.branch
      ? { pull_request: {} }
      : { issue_dependencies_summary: { total_blocked_by: item.blockedBy.length } }),
  }
}

/** The schema of an issue's events is a choice among many, so nothing of it is filled in for us. */
function labelling({ actor, label, ...event }) {
  const url = 'http://127.0.0.1/'
  const links = 'avatar html followers following gists starred subscriptions organizations repos events received_events'
  const user = { id: 1, node_id: 'u', url, gravatar_id: '', type: 'User', site_admin: false, ...actor }
  return {
    ...{ ...event, node_id: 'e', url, commit_id: null, commit_url: null, performed_via_github_app: null },
    actor: { ...user, ...Object.fromEntries(links.split(' ').map((name) => [`${name}_url`, url])) },
    label: { ...label, color: '000000' },
  }
}

function pull(repo: HostedRepository, item) {
  const { pull_request: _, repository_url: __, ...common } = issue(repo, item)
  return {
    ...common,
    draft: item.draft,
    head: { ref: item.branch, sha: item.head },
    base: { ref: item.base },
    requested_reviewers: item.requested.map((login) => ({ login })),
  }
}

const detailed = (repo, item) => ({ ...pull(repo, item), mergeable_state: repo.mergeableState(item) })
const comment = (repo, number, one) => ({ ...authored(repo, number, one), id: one.id, created_at: one.at })
const review = (repo, number, one) => ({
  ...authored(repo, number, one),
  ...{ id: one.id, state: one.state, commit_id: one.commit },
  ...(one.state !== 'PENDING' && { submitted_at: one.at }),
})

function commits(repo: HostedRepository, ...args: string[]) {
  const log = repo.git('log', '--format=%H%x00%an%x00%s', ...args)
  if (log === null) throw new Refused(404, 'Not Found')
  return log
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split('\0'))
    .map(([sha, name, message]) => ({ sha, commit: { message, author: { name } } }))
}

function listed(repo: HostedRepository, { state = 'open', direction = 'desc' }) {
  const items = repo.items.filter(
    (item) => !item.deleted && (state === 'all' || (item.state === 'open') === (state === 'open')),
  )
  return direction === 'asc' ? items : items.reverse()
}

export function failureOf(repo: HostedRepository, id: string) {
  return repo.failures[[...repo.checks.values()].flat().find((check) => check.id === Number(id))?.name]
}

/** The latest attempt of each. */
function jobsOf(repo: HostedRepository, sha: string) {
  const runs = (repo.checks.get(sha) ?? []).filter(({ name }) => !name.includes('/'))
  return [...new Map(runs.toReversed().map((run) => [run.name, run])).values()].map(({ id, name, state }) => ({
    ...{ id, name },
    ...(state === 'pending' ? { status: 'in_progress' } : { status: 'completed', conclusion: state }),
  }))
}

/** By method and the path after `/repos/{owner}/{repo}`. */
export const ROUTES: Record<string, (repo: HostedRepository, given, body) => unknown> = {
  'GET ': (repo) => ({
    ...{ full_name: repo.name, default_branch: 'main', permissions: { push: repo.mayWrite(BOT) } },
    allow_merge_commit: repo.mergeMethods.includes('merge'),
    allow_squash_merge: repo.mergeMethods.includes('squash'),
    allow_rebase_merge: repo.mergeMethods.includes('rebase'),
  }),
  'GET /rules/branches/{branch}': (repo, { branch }) => (branch === 'main' ? repo.rules : []),
  'GET /check-runs/{check_run_id}/annotations': (repo, { check_run_id }) => {
    if (repo.hidesChecks) throw new Refused(403, 'Resource not accessible by personal access token')
    return failureOf(repo, check_run_id)?.annotations ?? []
  },
  // Each commit has one run, whose id is its place among those that have checks.
  'GET /actions/runs': (repo, { head_sha }) => {
    const id = [...repo.checks.keys()].indexOf(head_sha)
    const status = jobsOf(repo, head_sha).every((job) => job.status === 'completed') ? 'completed' : 'in_progress'
    const runs = jobsOf(repo, head_sha).length > 0 ? [{ id, name: 'CI', event: 'pull_request', status }] : []
    return { total_count: runs.length, workflow_runs: runs }
  },
  'GET /actions/runs/{run_id}/jobs': (repo, { run_id }) => {
    const jobs = jobsOf(repo, [...repo.checks.keys()][run_id])
    return { total_count: jobs.length, jobs }
  },
  'GET /commits/{ref}/status': (repo, { ref }) => ({
    statuses: (repo.checks.get(ref) ?? [])
      .filter(({ name }) => name.includes('/'))
      .map(({ name, state }) => ({ context: name, state })),
  }),
  'GET /milestones': (repo) => repo.milestones.map((title, at) => ({ number: at + 1, title })),
  'GET /collaborators/{username}/permission': (repo, { username }) => ({
    permission: repo.permissions[username] ?? 'read',
  }),

  'GET /branches/{branch}': (repo, { branch }) => {
    if (!repo.tip(branch)) throw new Refused(404, 'Branch not found')
    const contexts = (branch === 'main' && repo.protection.checks) || []
    return { name: branch, commit: { sha: repo.tip(branch) }, protection: { required_status_checks: { contexts } } }
  },
  'GET /commits': (repo, { sha = 'main', path = '.' }) => commits(repo, sha, '--', path),
  'GET /compare/{basehead}': (repo, { basehead, page = 1, per_page = 250 }) => {
    const all = commits(repo, '--reverse', basehead.replace('...', '..'))
    return { total_commits: all.length, commits: all.slice((page - 1) * per_page, page * per_page) }
  },

  'GET /issues/{issue_number}/events': (repo, { issue_number }) =>
    (repo.item(issue_number).events ?? []).map(labelling),
  'GET /issues': (repo, { milestone, creator, labels, since, ...given }) =>
    listed(repo, given)
      .filter((item) => (!labels || item.labels.includes(labels)) && (!since || item.updatedAt >= since))
      .filter((item) => !milestone || item.milestone === repo.milestones[milestone - 1])
      .filter((item) => !creator || item.author === creator)
      .map((item) => issue(repo, item)),
  'POST /issues': (repo, _, { title, body, milestone }) =>
    issue(repo, repo.addIssue({ title, body, author: BOT, milestone: repo.milestones[milestone - 1] })),
  'GET /issues/{issue_number}': (repo, { issue_number }) => issue(repo, repo.item(issue_number)),
  'PATCH /issues/{issue_number}': (repo, { issue_number }, { state }) =>
    issue(repo, repo.edit(issue_number, { state })),
  'GET /issues/{issue_number}/dependencies/blocked_by': (repo, { issue_number }) =>
    repo.item(issue_number).blockedBy.map(({ of = repo, number }) => issue(of, of.item(number))),
  'GET /issues/{issue_number}/comments': (repo, { issue_number }) =>
    repo.item(issue_number).comments.map((one) => comment(repo, issue_number, one)),
  'POST /issues/{issue_number}/comments': (repo, { issue_number }, { body }) => {
    if (body.length > 65_536)
      throw new Refused(422, 'Validation Failed', [{ code: 'custom', message: 'Body is too long' }])
    return comment(repo, issue_number, repo.comment(issue_number, BOT, body))
  },

  'GET /pulls': (repo, { head, owner, ...given }) =>
    listed(repo, given)
      .filter(({ branch }) => branch && (!head || head === branch || head === `${owner}:${branch}`))
      .map((item) => pull(repo, item)),
  'POST /pulls': (repo, _, { head, ...fields }) =>
    detailed(repo, repo.addPull({ ...fields, branch: head, author: BOT })),
  'GET /pulls/{pull_number}': (repo, { pull_number }) => detailed(repo, repo.item(pull_number, 'pr')),
  'PUT /pulls/{pull_number}/merge': (repo, { pull_number }, { sha, merge_method, commit_message }) => ({
    sha: repo.merge(Number(pull_number), { by: BOT, sha, method: merge_method, message: commit_message }),
    merged: true,
  }),
  'POST /pulls/{pull_number}/requested_reviewers': (repo, { pull_number }, { reviewers }) => {
    const item = repo.item(pull_number, 'pr')
    if (reviewers.includes(item.author)) throw new Refused(422, 'Review cannot be requested from pull request author.')
    if (!reviewers.every((login) => login in repo.permissions))
      throw new Refused(422, 'Reviews may only be requested from collaborators.')
    return pull(repo, repo.edit(item.number, { requested: [...item.requested, ...reviewers] }))
  },
  'GET /pulls/{pull_number}/reviews': (repo, { pull_number }) =>
    repo.item(pull_number, 'pr').reviews.map((one) => review(repo, pull_number, one)),
  'POST /pulls/{pull_number}/reviews': (repo, { pull_number }, { event, body, commit_id, comments }) => {
    const state =
      { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' }[event] ?? 'PENDING'
    return review(repo, pull_number, repo.review(pull_number, BOT, state, body, { commit: commit_id, lines: comments }))
  },
  'GET /pulls/{pull_number}/comments': (repo, { pull_number }) =>
    repo.item(pull_number, 'pr').lineComments.map((one) => ({
      ...comment(repo, pull_number, one),
      ...{ path: one.path, line: one.line, pull_request_review_id: one.review },
    })),
}
