import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { cueIn } from '../../src/demo/story-cues.ts'
import { temporaryDirectory } from './files.ts'
import { startHub, texts } from './hub.ts'
import { puppetRunner } from './puppet.ts'
import { repositoryAt } from './repository.ts'

/** One wait can span a whole issue. */
const LONG_WAIT = { timeout: 120_000, interval: 50 }

/** A real hub, runner, git and forge, with one issue in the milestone v1. The agents are functions. */
export async function milestoneRig({
  onGitHub = false,
  gitea = undefined,
  clone = 'app',
  hub = {},
  env = {},
  files = {},
  around = undefined,
} = {}) {
  const directory = temporaryDirectory()
  const team = await startHub({ retrySeconds: 3600, keepAwake: false, ...hub })
  const repo = repositoryAt(join(directory, clone), {
    'a.txt': 'start\n',
    'BACKLOG.md': '# v1\n\n## First\n\nDo it.\n',
    ...files,
  })
  const github = onGitHub ? await (await import('../github/stand-in.ts')).startGitHub(directory) : undefined
  const hosted = github?.repository('acme/app', repo.root) ?? (await gitea?.repository('app', repo.root))
  if (gitea) await hosted.addIssue({ title: 'First', body: 'Do it.' })
  if (github) {
    onTestFinished(github.close)
    hosted.addIssue({ title: 'First', body: 'Do it.', milestone: 'v1' })
    hosted.ci = () => ({ test: 'success' })
  }
  const turns = []
  const roles = {
    propose: () => ({ issues: [{ number: 1 }] }),
    implement: ({ write }) => write({ 'a.txt': `turn ${turns.length}\n` }) && {},
  }
  const play = async (turn) => {
    const cue = cueIn(turn.prompt)
    turns.push({ ...turn, ...cue })
    return cue ? { summary: 'So.', approved: true, done: true, ...(await roles[cue.step]?.(turn)) } : 'I hear you.'
  }
  const forge = github
    ? { ...github.env, BULLPEN_REPO: 'acme/app', BULLPEN_APPROVERS: '["maria"]' }
    : { BULLPEN_GITHUB_API_URL: 'http://127.0.0.1:1', ...(gitea && { ...gitea.env, BULLPEN_REPO: hosted.name }) }
  const polls = { BULLPEN_POLL_SECONDS: '0.3', BULLPEN_LOCAL_POLL_SECONDS: '0.3' }
  const runner = await puppetRunner({
    ...team,
    directory,
    play,
    around,
    env: { ...forge, ...polls, BULLPEN_HARNESS: 'claude', ...env },
  })
  onTestFinished(() => runner.stop())

  const { call } = team.alice
  const get = () => call('milestones.get', { id: 'v1' })
  async function asked(judgement: string, besides = undefined) {
    const find = async () => {
      const open = await call('approvals.list', {})
      return open.find((one) => one.judgement === judgement && one.id !== besides?.id) ?? Promise.reject(open)
    }
    return vi.waitFor(find, LONG_WAIT).catch(async (open) => {
      throw new Error(`Nobody was asked for "${judgement}": ${JSON.stringify([await get(), open])}`)
    })
  }
  const answer = ({ id }, allow = true, reason = undefined) => call('approvals.answer', { id, allow, reason })
  const start = (more = {}) =>
    call('milestones.start', { name: 'v1', cwd: repo.root, reviewerHarness: 'claude', ...more })
  return {
    ...{ ...team, directory, repo, github, hosted, runner, roles, turns, call, get, asked, answer, start },
    begin: async (more = {}) => start(more).then(async () => answer(await asked('plan'))),
    said: (channel: string, words: string) =>
      expect.poll(async () => texts(await team.alice.read(channel)).join('\n'), LONG_WAIT).toContain(words),
    async rested() {
      await expect
        .poll(() => get().then((now) => (now.active ? JSON.stringify(now.issues) : 'rests')), LONG_WAIT)
        .toBe('rests')
      return get()
    },
  }
}
