import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { explained, getPull, isStalled } from '../../src/forges/rules.ts'
import { BOT } from '../github/stand-in.ts'
import { writeFiles } from '../support/files.ts'
import { gitHubWorld, propose } from '../support/forges.ts'

const approved = ({ head }) => ({ head, base: 'main', approvedBy: 'alice' })
const requiring = (...names: string[]) => ({
  type: 'required_status_checks',
  parameters: {
    strict_required_status_checks_policy: false,
    required_status_checks: names.map((context) => ({ context })),
  },
})

const LOG = [
  '##[group]Run npm ci',
  ...Array(50_000).fill('added a package'),
  '##[group]Run npm test',
  '##[endgroup]',
  '\x1b[31mexpected 3 to be 4\x1b[0m',
  '##[error]Process completed with exit code 1.',
  'Post job cleanup.',
  'git config --unset',
].map((line) => `2027-01-04T09:00:00.1234567Z ${line}\r\n`)

test.each([
  ['a classic token', false, '\nsum.js:3: Not a number'],
  ['a fine-grained token', true, ''],
])('with %s, a red job gives the failing step of its log', async (_, hidesChecks, annotations) => {
  const world = await gitHubWorld()
  const { repo, forge } = world
  const annotation = { path: 'sum.js', start_line: 3, annotation_level: 'failure', message: 'Not a number' }
  repo.failures.test = { log: LOG.join(''), annotations: [annotation, { ...annotation, annotation_level: 'warning' }] }
  Object.assign(repo, { hidesChecks, ci: () => ({ test: 'failure', lint: 'success', 'legacy/build': 'success' }) })
  const { ci } = await propose(world, { 'b.txt': 'b' })
  expect(ci.checks).toHaveLength(3)
  expect((await explained(forge, ci)).checks.filter(({ state }) => state === 'failed')).toMatchObject([
    {
      name: 'test',
      output: `Run npm test\nexpected 3 to be 4\n##[error]Process completed with exit code 1.${annotations}`,
    },
  ])
})

test('only required checks block, one that was never let finish waits for a person, and one that is missing is waited for', async () => {
  const world = await gitHubWorld()
  const { repo, forge } = world
  Object.assign(repo, { rules: [requiring('deploy')], protection: { checks: ['test'] } })
  repo.ci = () => ({ test: 'action_required', coverage: 'failure', slow: 'pending' })
  const { number, head, ci } = await propose(world, { 'b.txt': 'b' })
  const now = async () => (await getPull(forge, number)).ci
  expect([ci.state, isStalled(ci), ci.optional.map(({ name }) => name).sort()]).toEqual([
    'pending',
    true,
    ['coverage', 'slow'],
  ])
  repo.setCi(head, { test: 'cancelled' })
  expect(await now()).toMatchObject({ state: 'pending', checks: [{ stalled: 'was cancelled' }] })
  repo.setCi(head, { test: 'success' })
  expect((await now()).state).toBe('passed')
  await forge.markReady(number)
  expect(await now()).toMatchObject({ state: 'pending', checks: [{ name: 'test' }, { name: 'deploy' }] })
  repo.setCi(head, { deploy: 'success' })
  expect(await forge.merge(number, approved({ head }))).toMatchObject({ merged: true })
})

test('a repository that only squashes is squashed into, and what the commits said is kept', async () => {
  const world = await gitHubWorld()
  const { repo, forge, configure, open } = world
  repo.mergeMethods = ['squash']
  expect(await forge.preflight('main')).toEqual([])
  const pull = await propose(world, { 'b.txt': 'b' })
  await forge.markReady(pull.number)
  await forge.merge(pull.number, {
    ...approved(pull),
    messages: 'feat: add b\n\nWhy.\n\nSigned-off-by: Ann <a@example.com>',
  })
  expect(repo.git('log', '-1', '--format=%b', 'main')).toBe(
    `feat: add b\n\nWhy.\n\nSigned-off-by: Ann <a@example.com>\nApproved-by: alice\nApproved-commit: ${pull.head}`,
  )
  configure({ repo: 'acme/app', merge_method: 'merge' })
  await expect((await open()).preflight('main')).rejects.toMatchObject({ hint: expect.stringContaining('to squash') })
})

const REVIEWS = {
  dismiss_stale_reviews_on_push: false,
  require_code_owner_review: false,
  require_last_push_approval: false,
  required_approving_review_count: 0,
  required_review_thread_resolution: false,
}

test("the token's rights and the branch's rules are checked beforehand", async () => {
  const { repo, forge, github, root, git, commit } = await gitHubWorld()
  writeFiles(root, { '.github/workflows/ci.yml': '' })
  github.scopes = 'repo, read:org'
  expect(await forge.preflight('main')).toEqual([expect.stringContaining('--scopes workflow')])
  writeFiles(repo.path, {
    'hooks/pre-receive': '#!/bin/sh\necho "refusing to allow an OAuth App to create or update workflow"\nexit 1\n',
  })
  chmodSync(join(repo.path, 'hooks/pre-receive'), 0o755)
  await expect(forge.push('one', commit('main', { b: '' }))).rejects.toMatchObject({
    code: 'forbidden',
    hint: expect.stringContaining('workflow'),
  })

  github.scopes = 'repo, workflow'
  repo.rules = [{ type: 'required_signatures' }]
  await expect(forge.preflight('main')).rejects.toThrow('only signed commits')
  git('config', 'commit.gpgsign', 'true')
  expect(await forge.preflight('main')).toEqual([])
  repo.permissions[BOT] = 'read'
  await expect(forge.preflight('main')).rejects.toThrow('may not push to acme/app')
  repo.rules.push({ type: 'pull_request', parameters: { ...REVIEWS, allowed_merge_methods: ['rebase'] } })
  await expect(forge.preflight('main')).rejects.toThrow('main takes no merge')
})

test('from a fork, the base comes from the repository, the branch goes to the fork, and a maintainer merges', async () => {
  const world = await gitHubWorld({ remote: 'mine' })
  const { repo, forge, github, root, git } = world
  const fork = github.repository('bot/app', root, 'mine')
  Object.assign(repo, { forks: { bot: fork }, permissions: { ...repo.permissions, [BOT]: 'read' } })
  repo.git('update-ref', 'refs/heads/main', repo.git('commit-tree', 'main^{tree}', '-p', 'main', '-m', 'Newer'))
  expect(await forge.preflight('main')).toEqual([expect.stringContaining('wait for a maintainer')])

  const pull = await propose(world, { 'b.txt': 'b' })
  expect([fork.git('rev-parse', pull.branch), repo.git('rev-parse', '--verify', pull.branch)]).toEqual([
    pull.head,
    null,
  ])
  expect(git('log', '-1', '--format=%s', `${pull.head}~`)).toBe('Newer')
  expect(await forge.findPull(pull.branch)).toMatchObject({ number: pull.number })
  await forge.markReady(pull.number)
  expect(await forge.merge(pull.number, approved(pull))).toMatchObject({ obstacle: 'protected' })
  repo.merge(pull.number)
  expect(await forge.merge(pull.number, approved(pull))).toMatchObject({ merged: true })
})

test('comments go on their lines, or with the text if a line is not in the diff', async () => {
  const world = await gitHubWorld()
  const { forge } = world
  const { number, head: commit } = await propose(world, { 'b.txt': 'b' })
  for (const path of ['b.txt', 'a.txt'])
    await forge.verdict(number, {
      key: path,
      by: 'ann',
      text: 'So',
      commit,
      approved: null,
      lines: [{ path, line: 1, side: 'new', text: 'Why?' }],
    })
  const remarks = await forge.remarks({ kind: 'pr', number })
  expect(remarks.filter(({ body }) => body.includes('Why?'))).toMatchObject([
    { own: true, place: null, body: expect.stringContaining('a.txt:1: Why?') },
    { own: true, place: 'b.txt:1' },
  ])
})
