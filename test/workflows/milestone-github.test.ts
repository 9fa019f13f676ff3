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
