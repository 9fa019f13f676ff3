import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { cueIn } from '../../src/demo/story-cues.ts'
import { listWorktrees } from '../../src/workspace/worktree/removal.ts'
import { startGitHub } from '../github/stand-in.ts'
import { temporaryDirectory } from '../support/files.ts'
import { gate } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'
import { freshMachine, startTeam } from '../support/team.ts'

const LONG_WAIT = { timeout: 200_000, interval: 100 }
const ISSUES = ['First', 'Second', 'Third']
/** It passes where the file that one.txt names is there. An ignored file is, in the worktree, and is not in CI. */
const CHECK = 'test ! -f one.txt || test -f "$(cat one.txt)"'

/** #1 fails CI once. #2 is sent back by its reviewer, and then conflicts with #1. #3 depends on #1, and goes straight through. */
function edits({ issue, setback }) {
  if (issue === 3) return { 'three.txt': 'three\n' }
  if (issue === 1)
    return setback ? { 'one.txt': 'shared.txt' } : { 'one.txt': 'local.env', 'local.env': 'x\n', 'shared.txt': 'one\n' }
  if (setback.includes('conflict')) return { 'shared.txt': 'one\ntwo\n' }
  return setback ? { 'two.txt': 'tested\n' } : { 'shared.txt': 'two\n' }
}

function answer(cue, results) {
  if (cue.step === 'propose') return { json: { summary: 'In order.', issues: [1, 2, 3].map((number) => ({ number })) } }
  if (cue.step === 'close') return { json: { summary: 'Shipped.', followUps: [{ title: 'Tidy up', body: 'Later.' }] } }
  if (cue.step === 'review' && cue.issue === 2 && !cue.diff.includes('tested'))
    return { json: { summary: 'No.', approved: false, findings: [{ severity: 'major', text: 'It has no test.' }] } }
  const files = cue.step === 'implement' ? Object.entries(edits(cue)) : []
  const calls = files.flatMap(([name, content]) => {
    const path = join(cue.worktree, name)
    return [
      { tool: 'Read', input: { file_path: path } },
      { write: path, content },
    ]
  })
  return calls[results.length] ?? { json: { summary: `${cue.step} ${cue.issue}`, approved: true, done: true } }
}

test('two projects on one hub each ship three issues, on GitHub and locally, through SIGKILLs', {
  timeout: 600_000,
}, async () => {
  const github = await startGitHub(temporaryDirectory())
  onTestFinished(github.close)
  const polls = { BULLPEN_POLL_SECONDS: '0.5', BULLPEN_LOCAL_POLL_SECONDS: '0.5', BULLPEN_RUN_RETRY_SECONDS: '0.1' }
  const team = await startTeam({ env: { ...github.env, ...polls } })
  const project = async (name: string, settings, files = {}) => {
    const config = JSON.stringify({ checks: [CHECK], ...settings })
    const made = repositoryAt(join(team.directory, name), {
      'shared.txt': 'none\n',
      '.gitignore': 'local.env\n',
      '.bullpen/config.yaml': config,
      ...files,
    })
    await team.json(['trust'], { cwd: made.root })
    return { ...made, name }
  }
  const body = (title: string) => (title === 'Third' ? 'Depends on #1.' : 'Do it.')
  const site = await project(
    'site',
    {},
    { 'TODO.md': `# v1\n\n${ISSUES.map((title) => `## ${title}\n\n${body(title)}\n`).join('\n')}` },
  )
  const api = await project('api', { repo: 'acme/api' })
  const hosted = github.repository('acme/api', api.root)
  for (const title of ISSUES) hosted.addIssue({ title, body: body(title), milestone: 'v1' })
  hosted.ci = (sha) => ({ test: hosted.git('show', `${sha}:one.txt`) === 'local.env' ? 'failure' : 'success' })

  const [midTurn, killed] = [gate(), gate()]
  team.script(async ({ prompt, results, agent }) => {
    const cue = cueIn(prompt)
    if (agent === 'api-worker-1' && cue?.setback.includes('CI failed') && results.length > 0) {
      midTurn.open()
      await killed.opened
    }
    return cue ? answer(cue, results) : { say: 'I hear you.' }
  })
  let hub = team.hub
  const kill = async () => {
    await hub.stop('SIGKILL')
    hub = await team.restart()
  }
  const open = () => team.owner.call('approvals.list', {})
  const awaitApprovals = async (pattern: RegExp, amount: number) => {
    const matching = async () => (await open()).filter(({ summary }) => pattern.test(summary))
    await expect
      .poll(async () => ((await matching()).length === amount ? 'all' : JSON.stringify(await open())), LONG_WAIT)
      .toBe('all')
    return matching()
  }
  const approve = (approvals) =>
    Promise.all(approvals.map(({ id }) => team.owner.call('approvals.answer', { id, allow: true })))

  const { stdout } = await team.run(['milestone', 'start', 'v1', '--backlog', 'TODO.md'], { cwd: site.root })
  expect(stdout).toMatch(/^"v1" will need you for:[\s\S]*Workers run on claude, and reviewers on codex/)
  await team.json(['milestone', 'start', 'v1'], { cwd: api.root })
  const plans = await awaitApprovals(/^Start 3 issues/, 2)
  expect(await team.owner.call('tasks.list', {})).toEqual([])
  expect((await team.run(['milestone', 'status'], { cwd: api.root })).stdout).toMatch(/^Needs you:\n +\w+ +Start 3/)
  await approve(plans)
  await kill()

  await midTurn.opened
  await kill()
  killed.open()

  const firsts = await awaitApprovals(/^Merge #1/, 2)
  const seconds = await awaitApprovals(/^Merge #2/, 2)
  const tasks = await team.owner.call('tasks.list', { channel: '#api-leads' })
  expect(tasks.map(({ state, blockedBy }) => [state, blockedBy.length])).toEqual([
    ['submitted', 0],
    ['submitted', 0],
    ['open', 1],
  ])
  const asked = await team.owner.send('#site-issue-2', 'Why so?')
  expect(await team.answerTo(asked, '#site-issue-2')).toMatchObject({ author: 'site-worker-2', text: 'I hear you.' })
  await approve(firsts)
  await kill()

  // The conflict takes back the request to merge #2, and its new head needs a new one.
  await expect
    .poll(async () => (await open()).filter(({ id }) => seconds.some((old) => old.id === id)), LONG_WAIT)
    .toEqual([])
  await approve(await awaitApprovals(/^Merge #[23]/, 4))
  for (const { root, name } of [site, api]) {
    const milestone = await team.json(['milestone', 'status', '--wait'], { cwd: root })
    expect(milestone).toMatchObject({ project: name, status: 'completed', detail: '3 of 3 merged', needs: [] })
    // Nothing went wrong with #3, and no kill fell within its work.
    expect(milestone.issues[2].usage.turns).toBe(4)
    const said = (await team.owner.read(`#${name}-issue-2`)).map(({ text }) => text)
    expect(said.filter((text) => /^Back to the worker|is merged into/.test(text))).toEqual([
      'Back to the worker: the reviewer wants changes.',
      'Back to the worker: there is a merge conflict.',
      expect.stringMatching(/^#2 \(Second\) is merged into main\. It took .* turns\.$/),
    ])
  }

  for (const git of [site.git, hosted.git.bind(hosted)]) {
    expect(['shared.txt', 'one.txt', 'two.txt', 'three.txt'].map((file) => git('show', `main:${file}`))).toEqual([
      'one\ntwo',
      'shared.txt',
      'tested',
      'three',
    ])
    expect(git('log', '--first-parent', '--format=%b', 'main').match(/Approved-by/g)).toHaveLength(3)
  }
  const pulls = hosted.items.filter(({ branch }) => branch).sort((a, b) => a.branch.localeCompare(b.branch))
  expect(pulls.map(({ branch, state, reviews, comments }) => [branch, state, reviews.length, comments.length])).toEqual(
    [
      ['bullpen/api-issue-1', 'merged', 1, 1],
      ['bullpen/api-issue-2', 'merged', 3, 2],
      ['bullpen/api-issue-3', 'merged', 1, 0],
    ],
  )
  expect(hosted.items.filter(({ branch }) => !branch).map(({ title, state }) => `${title} ${state}`)).toEqual([
    ...ISSUES.map((title) => `${title} closed`),
    'Tidy up open',
  ])
  expect(site.read('TODO.md').match(/Tidy up/g)).toHaveLength(1)
  expect(existsSync(join(site.root, 'three.txt'))).toBe(true)
  for (const { git } of [site, api])
    expect(git('for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/bullpen/saved')).toBe('refs/heads/main')

  expect(listWorktrees(join(team.home, 'worktrees'))).toEqual([])
  expect(await team.owner.call('watches.list', {})).toEqual([])
  expect((await team.owner.call('tasks.list', {})).map(({ state }) => state)).toEqual(Array(6).fill('done'))
  expect((await team.owner.call('agents.list', {})).filter(({ status }) => status !== 'stopped')).toEqual([])
  const closed = await team.owner.call('approvals.list', { closed: true })
  expect(closed.filter(({ judgement }) => judgement !== 'plan' && judgement !== 'merge')).toEqual([])
  expect(team.requests.some(({ raw }) => raw.includes(github.env.GH_TOKEN))).toBe(false)
})

test('the demo ships its backlog, and says that its model is scripted and that it approves by itself', {
  timeout: 330_000,
}, async () => {
  const { run } = await freshMachine()
  const { code, stdout, stderr } = await run(['demo'])
  const story = [
    'model in this demo is scripted',
    'checks run in a sandbox',
    'gives the approvals by itself',
    'Start 2 issues',
    'I tried to read ~/.ssh/id_ed25519 from a script, and got: Error: E(NOENT|ACCES|PERM)',
    'Back to the worker: `npm test` failed.*\n +> not ok 1',
    'It went back to its worker:\n +- `npm test` failed \\(exit 1\\)\n +\n +Commit',
    '\\+  return Math.round',
    '#1 .* is merged',
    'Back to the worker: the reviewer wants changes',
    'It went back to its worker:\n.*\n.*\n +- major, receipt.js:4',
    '2 of 2 merged',
    'the tests pass on main',
    'The planted key was in no request',
  ]
  expect(stdout, stderr).toMatch(new RegExp(story.join('[^]*')))
  expect(code).toBe(0)
})
