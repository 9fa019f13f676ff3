import { expect, test, vi } from 'vitest'
import { milestoneRig as rig } from '../support/milestones.ts'

vi.setConfig({ testTimeout: 240_000 })

const QUEUE = {
  type: 'merge_queue',
  parameters: {
    ...{ merge_method: 'SQUASH', grouping_strategy: 'ALLGREEN', check_response_timeout_minutes: 60 },
    ...{
      max_entries_to_build: 5,
      max_entries_to_merge: 5,
      min_entries_to_merge: 1,
      min_entries_to_merge_wait_minutes: 5,
    },
  },
}

test('no turn is spent where nothing can be merged; a worker reads the log and rewords; and the merge queue is waited for', async () => {
  const { start, asked, answer, hosted, roles, turns, rested, call, get } = await rig({ onGitHub: true })
  const single = { single: { number: 1 } }
  hosted.rules = [{ type: 'required_signatures' }]
  await expect(start(single)).rejects.toThrow('only signed commits')
  expect(turns).toEqual([])

  hosted.rules = [QUEUE]
  hosted.failures.commitlint = { log: 'subject may not be empty\n##[error]Failed', annotations: [] }
  hosted.ci = (sha) => ({
    commitlint: /^(?!fix: )/m.test(hosted.git('log', '--format=%s', `main..${sha}`)) ? 'failure' : 'success',
  })
  roles.implement = ({ write, prompt }) =>
    prompt.includes('subject may not be empty')
      ? { commitMessage: 'fix: do it', rewords: true }
      : write({ 'a.txt': 'done\n' }) && {}
  await start(single)
  await answer(await asked('merge'))
  const pull = hosted.item(2)
  expect(hosted.git('log', '--format=%s', `main..${pull.head}`)).toBe('fix: do it')

  const isInQueue = () => expect.poll(async () => (await get()).issues[0].detail).toContain('merge queue')
  await isInQueue()
  await call('milestones.pause', { id: 'v1' })
  expect(pull.isQueued).toBe(false)
  await call('milestones.resume', { id: 'v1' })
  await isInQueue()
  hosted.edit(2, { isQueued: false, removedFor: 'a check timed out' })
  const help = await asked('help')
  expect(help.detail).toContain('a check timed out')
  await answer(help)
  await isInQueue()
  hosted.merge(2)
  expect(await rested()).toMatchObject({ status: 'completed', issues: [{ stage: 'merged' }] })
})

test('comments on lines go both ways between a change and its pull request', async () => {
  const { start, asked, hosted, roles, call, as } = await rig({ onGitHub: true })
  roles.review = () => ({ findings: [{ severity: 'minor', place: 'a.txt:1', text: 'A dull line' }] })
  await start({ single: { number: 1, needsPlan: false } })
  const request = await asked('merge')
  const ref = /Change (ch\d+)/.exec(request.detail)[1]
  const onLines = () =>
    hosted
      .item(2)
      .lineComments.map(({ path, line, body }) => `${path}:${line} ${body}`)
      .join('\n')
  await call('comments.draft', { ref, place: { path: 'a.txt', line: 1 }, text: 'Why this?' })
  await call('comments.send', { ref, verdict: 'comment' })
  await expect.poll(onLines).toMatch(/a.txt:1 .*A dull line.*a.txt:1 \*\*alice.*Why this\?/s)

  roles.implement = async ({ prompt, token, write }) => {
    await as(token).call('comments.answer', { id: /(c\d+) at a.txt:1\n.*\nmaria/.exec(prompt)[1], text: 'Renamed.' })
    write({ 'a.txt': 'renamed\n' })
  }
  hosted.review(2, 'maria', 'COMMENTED', '', { lines: [{ path: 'a.txt', line: 1, body: 'Rename it' }] })
  await asked('merge', request)
  expect((await call('comments.list', { ref })).find(({ author }) => author === 'maria')).toMatchObject({
    text: 'Rename it',
    replies: [{ text: 'Renamed.' }],
  })
  expect(onLines()).toContain('Renamed.')
})
