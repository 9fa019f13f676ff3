import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { cueIn } from '../../src/demo/story-cues.ts'
import { startGitea } from '../gitea/server.ts'
import { LIBRARY, USES_ONLY_WHAT_IT_HAS } from '../support/changes.ts'
import { runProgram } from '../support/command.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { startRegistry } from '../support/registry.ts'
import { repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'

const NUMBERS = Array.from({ length: Number(process.env.MILESTONE_ISSUES ?? 6) }, (_, at) => at + 1)
const isPlanned = (number: number) => number % 5 === 0

/** Its check needs a dependency and an ignored file, and its commit hook rewrites what the workers write. */
const PROJECT = {
  ...LIBRARY,
  'a.txt': 'a\n',
  'b.txt': 'b\n',
  '.gitignore': 'node_modules\n.env\n',
  'package.json': JSON.stringify({
    name: 'app',
    scripts: { test: 'node --env-file=.env greets.js && sh check.sh', prepare: 'husky' },
    dependencies: { '@acme/greet': '^1', husky: '^9' },
  }),
  'greets.js': "require('node:assert').equal(require('@acme/greet')(process.env.NAME), 'Hello, Ann')\n",
  'check.sh': USES_ONLY_WHAT_IT_HAS,
  '.husky/pre-commit': 'sed -i s/done/Done/ has/* && git add has\n',
  '.bullpen/config.yaml': 'repo: maria/app\n',
}

/** #1 conflicts with #2, and #5 with #6. #3 and #4 each pass alone, and fail together. */
const WORK = {
  1: 'echo one > a.txt',
  2: 'echo two > a.txt',
  3: 'mv has/total has/sum',
  4: 'echo total > uses/second; echo done > has/4',
  5: 'echo five > b.txt',
  6: 'echo six > b.txt',
}
const REPAIR = `sed -i '/^[<=>|]\\{7\\}/d' a.txt b.txt; if [ -e has/sum ]; then sed -i s/total/sum/ uses/*; fi`

function step({ prompt, results }) {
  const cue = cueIn(prompt)
  if (!cue) return { say: 'I hear you.' }
  if (cue.step === 'propose')
    return {
      json: { summary: 'In order.', issues: NUMBERS.map((number) => ({ number, needsPlan: isPlanned(number) })) },
    }
  if (cue.step === 'implement' && results.length === 0)
    return { shell: `{ ${cue.setback ? REPAIR : (WORK[cue.issue] ?? `echo done > has/${cue.issue}`)}; } 2>&1; true` }
  return { json: { summary: `${cue.step} ${cue.issue}`, approved: true, done: true } }
}

test(`${NUMBERS.length} issues of mixed sizes are merged on Gitea, through two conflicts, a pair that breaks together and two SIGKILLs`, {
  timeout: NUMBERS.length * 120_000,
}, async () => {
  const gitea = await startGitea(temporaryDirectory())
  onTestFinished(gitea.close)
  const registry = await startRegistry()
  // Nothing but the registry on loopback is named, so npm may go online.
  const npm = { npm_config_registry: undefined, npm_config_offline: undefined }
  const team = await startTeam({ env: { ...gitea.env, ...npm, BULLPEN_POLL_SECONDS: `${NUMBERS.length / 2}` } })
  writeFiles(team.env.HOME, registry.settings)
  const { root, commit } = repositoryAt(team.repo, PROJECT)
  await runProgram(['npm', 'install', '--package-lock-only', '--ignore-scripts'], { cwd: root, env: team.env })
  commit({ '.env': 'NAME=Ann\n' })
  expect(await runProgram(['npm', 'install'], { cwd: root, env: team.env })).toMatchObject({ code: 0 })
  await team.json(['trust'])
  const hosted = await gitea.repository('app', root)
  await hosted.api('POST', '/branch_protections', {
    rule_name: 'main',
    enable_status_check: true,
    status_check_contexts: ['test'],
  })
  for (const number of NUMBERS) await hosted.addIssue({ title: `Issue ${number}`, body: 'Do it.' })
  const passes = (commit: string) => {
    const script = `git -C "$1" archive "$2" | tar x && sh check.sh > /dev/null && echo success || echo failure`
    return execFileSync('sh', ['-c', script, 'sh', hosted.git('rev-parse', '--absolute-git-dir'), commit], {
      cwd: temporaryDirectory(),
      encoding: 'utf8',
    }).trim()
  }
  team.script(step)
  await team.owner.call('milestones.start', {
    name: 'v1',
    cwd: root,
    parallel: 3,
    harness: 'claude',
    reviewerHarness: 'codex',
  })

  const [tested, asked, setbacks] = [new Set(), [], new Set()]
  const killAt = [1, Math.ceil(NUMBERS.length / 2)]
  let { hub } = team
  for (let hasSix = false; ; await sleep(500)) {
    for (const head of hosted
      .git('for-each-ref', '--format=%(objectname)', 'refs/heads/bullpen')
      .split('\n')
      .filter(Boolean)) {
      if (!tested.has(head)) await hosted.setCi(head, 'test', passes(head))
      tested.add(head)
    }
    const { status, issues, detail } = await team.owner.call('milestones.get', { id: 'v1' })
    if (status === 'completed') break
    expect(status, detail).not.toBe('blocked')
    // The first six start from one base, or they would not clash.
    hasSix ||= issues.slice(0, 6).every(({ stage }) => stage === 'approval')
    for (const { id, judgement, summary, detail: words } of await team.owner.call('approvals.list', {})) {
      expect(['plan', 'merge'], `${summary} ${words}`).toContain(judgement)
      if (judgement === 'merge' && !hasSix) continue
      asked.push(judgement)
      await team.owner.call('approvals.answer', { id, allow: true })
    }
    if (issues.filter(({ stage }) => stage === 'merged').length < (killAt[0] ?? Number.POSITIVE_INFINITY)) continue
    killAt.shift()
    await hub.stop('SIGKILL')
    hub = await team.restart()
  }

  for (const cue of team.requests.map(({ prompt }) => cueIn(prompt)))
    if (cue?.setback) setbacks.add(`${cue.issue} ${/conflict|npm test/.exec(cue.setback)?.[0]}`)
  const sentBack = team.requests.flatMap(({ prompt }) => (cueIn(prompt)?.setback ? prompt : [])).join('\n')
  expect([...setbacks].map((one) => one.replace(/\d+ /, '')).sort(), sentBack).toEqual([
    'conflict',
    'conflict',
    'npm test',
  ])
  expect([killAt, asked.filter((one) => one === 'plan').length]).toEqual([[], 1])
  const tips = hosted.git('rev-list', '--first-parent', 'main').split('\n')
  expect(tips.map(passes)).toEqual(Array(NUMBERS.length + 2).fill('success'))
  expect(hosted.git('show', 'main:has/4')).toBe('Done')
  expect(hosted.git('ls-tree', '--name-only', 'main').split('\n')).not.toContain('.env')
  expect(await hosted.api('GET', '/issues?state=open')).toEqual([])
})
