import { execFileSync } from 'node:child_process'
import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import which from 'which'
import { guardedPaths, homePaths } from '../../src/config/home.ts'
import { loadProjectSettings } from '../../src/config/settings.ts'
import { setTrust } from '../../src/config/trust.ts'
import { Settings } from '../../src/protocol/settings.ts'
import { Grants } from '../../src/runner/machine/grants.ts'
import { land } from '../../src/workflows/change/queue.ts'
import { Forges } from '../../src/workflows/forges/index.ts'
import { mergeResultOf } from '../../src/workflows/milestone/change.ts'
import { patchIdOf } from '../../src/workspace/diff/patch-id.ts'
import { Processes } from '../../src/workspace/exec/processes.ts'
import { temporaryDirectory, writeFiles } from './files.ts'
import { quiet } from './hub.ts'

/** A repository with one commit, and the machine of a runner whose PATH has git, grep and a sandbox's programs, and never a real `gh`. */
function workshop(directory: string, extraEnv = {}) {
  const bin = join(directory, 'bin')
  mkdirSync(bin, { recursive: true })
  for (const program of ['git', 'grep', 'bash', 'which', 'sleep', 'bwrap', 'socat', 'rg'])
    symlinkSync(which.sync(program), join(bin, program))
  const env = {
    PATH: bin,
    HOME: directory,
    GIT_CONFIG_NOSYSTEM: '1',
    BULLPEN_HOME: join(directory, 'home'),
    ...extraEnv,
  }
  const home = homePaths(env)
  const root = join(directory, 'app')
  const identity = ['-c', 'user.name=Ann', '-c', 'user.email=ann@example.com']
  const gitIn = (cwd: string, args: string[], more = {}) =>
    execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe', ...more }).trim()
  const git = (...args: string[]) => gitIn(root, args)

  writeFiles(root, { 'a.txt': 'one\n', '.gitignore': '.bullpen\nsecret.env\n' })
  git('init', '--quiet', '--initial-branch=main')
  git('add', '.')
  git('commit', '--quiet', '-m', 'Start')
  setTrust(home, root, true)

  const machine = {
    env,
    log: quiet,
    settings: Settings.parse({ githubApiUrl: 'http://127.0.0.1:1' }),
    processes: new Processes(home.processes, 1),
    project: (cwd: string) => loadProjectSettings(home, env, cwd),
    // There is no hub, so nobody has granted anything.
    grants: new Grants({ call: async () => [] }, 'http://127.0.0.1:1'),
    ...guardedPaths(home),
  }
  return {
    directory,
    root,
    home,
    env,
    git,
    gitIn,
    machine,
    configure: (settings) => writeFiles(root, { '.bullpen/config.yaml': JSON.stringify(settings) }),
    /** A commit with these files on top of another. No checkout and no branch changes. */
    commit(parent: string, files: Record<string, string>, message = 'Change') {
      const indexed = (args: string[], input = '') =>
        gitIn(root, args, { input, env: { ...env, GIT_INDEX_FILE: join(directory, 'index') } })
      indexed(['read-tree', parent])
      for (const [path, content] of Object.entries(files))
        indexed([
          'update-index',
          '--add',
          '--cacheinfo',
          `100644,${indexed(['hash-object', '-w', '--stdin'], content)},${path}`,
        ])
      return git('commit-tree', indexed(['write-tree']), '-p', parent, '-m', message)
    },
  }
}

function opened(place: ReturnType<typeof workshop>, now = Date.now) {
  /** The forges as a runner has them after a restart, with nothing remembered. */
  const restart = () => {
    const forges = new Forges(place.machine, now)
    onTestFinished(() => forges.stop())
    return forges
  }
  const forges = restart()
  return { ...place, forges, restart, open: (wanted = {}) => forges.open(place.root, wanted) }
}

const FAILS_ON_RED = '! grep -h red a.txt'

/** The local forge. Its CI fails on a commit whose a.txt says "red". */
export async function localWorld(settings = {}) {
  // No test reaches GitHub, even one that goes wrong.
  const place = workshop(temporaryDirectory(), { BULLPEN_GITHUB_API_URL: 'http://127.0.0.1:1' })
  place.configure({ checks: [FAILS_ON_RED], ...settings })
  writeFiles(place.root, { 'BACKLOG.md': '# v1\n\n## First\n\nDo it.\n\n## Second\n\nDepends on #1.\n' })
  const world = opened(place)
  return {
    ...world,
    forge: await world.open(),
    mergeByHand: ({ head }) => place.git('merge', '--quiet', '--no-ff', '-m', 'By hand', head),
    closeByHand: ({ branch }) => place.git('branch', '-D', branch),
  }
}

/** The same on the stand-in for GitHub, with a clock that the test moves. */
export async function gitHubWorld(settings = {}) {
  const { startGitHub } = await import('../github/stand-in.ts')
  const directory = temporaryDirectory()
  let time = Date.parse('2027-01-04T09:00:00Z')
  const now = () => time
  const github = await startGitHub(directory, now)
  onTestFinished(github.close)
  const place = workshop(directory, github.env)
  place.configure({ repo: 'acme/app', ...settings })
  const repo = github.repository('acme/app', place.root)
  repo.addIssue({ title: 'First', body: 'Do it.', milestone: 'v1' })
  repo.addIssue({ title: 'Second', body: 'Depends on #1.', milestone: 'v1' })
  repo.ci = (sha) => ({ test: repo.git('show', `${sha}:a.txt`).includes('red') ? 'failure' : 'success' })
  const world = opened(place, now)
  return {
    ...world,
    github,
    repo,
    now,
    advance(seconds: number) {
      time += seconds * 1000
    },
    forge: await world.open(),
    mergeByHand: ({ number }) => repo.merge(number),
    closeByHand: ({ number }) => repo.edit(number, { state: 'closed' }),
  }
}

let repositories = 0

/** The same on a real Gitea. Its CI is a status that is set as a commit is pushed. */
export async function giteaWorld(gitea, settings = {}) {
  const place = workshop(temporaryDirectory(), gitea.env)
  const repo = await gitea.repository(`app${++repositories}`, place.root)
  place.configure({ repo: repo.name, ...settings })
  await repo.addIssue({ title: 'First', body: 'Do it.' })
  await repo.addIssue({ title: 'Second', body: 'Depends on #1.' })
  const world = opened(place)
  const forge = await world.open()
  const { push } = forge
  forge.push = async (branch, commit, replacing) => {
    await push(branch, commit, replacing)
    await repo.setCi(
      place.git('rev-parse', commit),
      'test',
      place.git('show', `${commit}:a.txt`).includes('red') ? 'failure' : 'success',
    )
  }
  return {
    ...{ ...world, repo, forge },
    mergeByHand: ({ number }) => repo.merge(number),
    closeByHand: ({ number }) => repo.api('PATCH', `/issues/${number}`, { state: 'closed' }),
  }
}

/** A merge is tried again while the forge says that it has yet to work something out, as a milestone does. */
export function mergeOn(forge, number: number, request) {
  const attempt = () => forge.merge(number, request).then((result) => result.obstacle !== 'undecided' && result)
  return vi.waitUntil(attempt, { timeout: 60_000, interval: 200 })
}

/** Pushes a change on a branch of its own, and opens its pull request. */
export async function propose({ forge, commit }, files: Record<string, string>, branch = 'bullpen/one', closes = 1) {
  await forge.push(branch, commit(await forge.fetch('main'), files))
  return forge.openPull({ branch, base: 'main', title: 'A change', body: 'Why.', closes })
}

/** An approval of a pull request's head, whose merge on the local forge goes through the real landing queue. */
export function approvalIn({ root, machine, git }, { head, branch }) {
  async function throughQueue(as) {
    const since = git('merge-base', 'main', head)
    const use = { machine, origin: root, permissions: 'edits', signal: new AbortController().signal }
    const patchId = await patchIdOf(root, since, head)
    return mergeResultOf(await land(machine, { use, branch, base: 'main', since, head, patchId, named: [], as }))
  }
  return { head, base: 'main', approvedBy: 'alice', land: throughQueue }
}
