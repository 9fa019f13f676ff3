import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Client } from '../src/client/client.ts'
import { dispatcherSetup } from '../src/forges/index.ts'
import { inProcessTransport } from '../src/gateways/in-process.ts'
import { Hub } from '../src/hub/core/hub.ts'
import { FEATURES } from '../src/hub/features.ts'
import { Settings } from '../src/protocol/settings.ts'
import { openSqlite } from '../src/store/sqlite.ts'
import { Polls } from '../src/workflows/dispatcher/polls.ts'
import { Forges } from '../src/workflows/forges/index.ts'
import { startGitHub } from '../test/github/stand-in.ts'
import type { Figure } from './figures.ts'

const PULLS = 50
const HOUR_SECONDS = 3600
const STEP_SECONDS = 10

/** What an hour of watching idle pull requests costs with the default settings, by a clock that is moved along. */
export async function watches(): Promise<Figure[]> {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-bench-')))
  const root = join(directory, 'app')
  let nowMs = 0
  const github = await startGitHub(directory, () => nowMs)
  const settings = Settings.parse({ repo: 'acme/app', githubApiUrl: github.url })
  const log = { info() {}, warn() {}, error: console.error }
  const store = await openSqlite(join(directory, 'store.db'))
  const hub = await Hub.open({ store, settings, features: FEATURES, log })
  try {
    const numbers = openPulls(github, root)
    const as = async (role) =>
      new Client(inProcessTransport(hub, await hub.localCredential({ role, name: role, token: undefined })))
    const [owner, runner] = [await as('owner'), await as('runner')]
    await runner.call('hosts.register', { name: 'local' })
    await owner.call('dispatchers.ensure', { root, name: 'app', setup: dispatcherSetup(settings) })
    await owner.call('dispatchers.command', {
      project: 'app',
      text: numbers.map((number) => `watch pr ${number}`).join('\n'),
    })

    const machine = { settings, log, env: github.env, project: () => ({ root, settings, warnings: [] }) }
    const polls = new Polls(machine, new Forges(machine, () => nowMs), () => nowMs)
    const poll = async () =>
      Promise.all(polls.start(runner.call.bind(runner), await runner.call('dispatchers.work', {})))
    await poll()
    const first = github.requests.splice(0)
    for (let seconds = 0; seconds < HOUR_SECONDS; seconds += STEP_SECONDS) {
      nowMs += STEP_SECONDS * 1000
      await poll()
    }
    const failing = (await owner.call('watches.list', {})).find(({ error }) => error)
    if (failing) throw new Error(failing.error)

    const pointsOf = (requests) => requests.reduce((sum, { points }) => sum + points, 0)
    const points = pointsOf(github.requests)
    const share = `${((100 * points) / github.allowance).toFixed(1)}% of the allowance`
    return [
      {
        measure: `GitHub API cost of an hour with ${PULLS} idle watched pull requests`,
        result: `${share} (${points} of ${github.allowance} points, in ${github.requests.length} requests)`,
        target: 'at most 10%',
        met: points <= github.allowance / 10,
      },
      { measure: 'The first look at them', result: `${pointsOf(first)} points, in ${first.length} requests` },
    ]
  } finally {
    await hub.close()
    await store.close()
    await github.close().finally(() => rmSync(directory, { recursive: true, force: true }))
  }
}

/** Each closes an issue of its own, and has a comment, a review and green checks. */
function openPulls(github, root: string): number[] {
  mkdirSync(root)
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Ann', '-c', 'user.email=ann@example.com', ...args], {
      cwd: root,
      env: { PATH: process.env.PATH },
    })
  git('init', '--quiet', '--initial-branch=main')
  git('commit', '--quiet', '--allow-empty', '-m', 'Start')
  const repo = github.repository('acme/app', root)
  repo.ci = () => ({ test: 'success', 'legacy/build': 'success' })
  return Array.from({ length: PULLS }, (_, at) => {
    const branch = `change-${at}`
    repo.git('branch', branch, repo.git('commit-tree', 'main^{tree}', '-p', 'main', '-m', branch))
    const { number } = repo.addPull({
      branch,
      body: `Closes #${repo.addIssue({ title: branch }).number}`,
      author: 'bot',
    })
    repo.comment(number, 'maria', 'Looks right.')
    repo.review(number, 'maria', 'APPROVED')
    return number
  })
}
