import { expect, test } from 'vitest'
import { startHub } from '../support/hub.ts'
import { KEYS } from '../support/screen.ts'
import { openUi } from '../support/ui.ts'

const ISSUE = { number: 7, title: 'Round prices', url: null, dependsOn: [] }
const PATCH = 'diff --git a/p.js b/p.js\n--- a/p.js\n+++ b/p.js\n@@ -1 +1 @@\n-old\n+new'
const SETUP = {
  ...{ name: 'v1', project: 'app', root: '/app', checkout: '/app', repo: null, backlog: 'BACKLOG.md', base: 'main' },
  dispatcher: { repo: null, multiRepo: false, senders: null, sources: [] },
  settings: {
    ...{ parallel: 1, budget: null, autoMerge: false, rounds: 3, permissions: 'edits', checks: [] },
    harnesses: { lead: 'claude', worker: 'claude', reviewer: 'codex' },
  },
  issues: [{ ...ISSUE, body: '', trusted: true }],
  warnings: [],
}

/** Starts a milestone whose runner and driver are the test. */
async function drivenMilestone({ hub, as, alice }) {
  const runner = as(await hub.localCredential({ role: 'runner', name: 'runner', token: undefined }))
  const { id: hostId } = await runner.call('hosts.register', { name: 'local' })
  const starting = alice.call('milestones.start', { name: 'v1', cwd: '/app' })
  const calls = []
  await expect.poll(async () => calls.push(...(await runner.call('hosts.calls', { hostId })))).toBe(1)
  await runner.call('hosts.reply', { hostId, callId: calls[0].id, result: SETUP })
  return as((await runner.call('workflows.take', { hostId, id: (await starting).id })).token)
}

test('a milestone is on the board with its issues, and its pull request is reviewed from the queue', async () => {
  const team = await startHub()
  const driver = await drivenMilestone(team)
  const { does, shows } = await openUi(team.alice)
  await does(`${KEYS.ctrl('k')}board\r`, '❯ v1 · ● planning · 0 of 1 merged')
  await does('\r', /queued +#7 Round prices/)

  const pull = { number: 12, url: null, head: 'abc' }
  const issue = { ...ISSUE, taskId: null, channel: null, stage: 'approval', detail: 'Reviewed', holder: null, pull }
  const board = { status: 'working', detail: 'One to merge', issues: [issue] }
  await driver.call('workflows.checkpoint', { number: 1, state: { board }, activity: 'active' })
  await shows(/! approval +#7 Round prices\n +Reviewed · PR 12/)

  const detail = `https://forge.invalid/pull/12\n\nIt rounds.\n\n${PATCH}`
  const consult = (key: string) =>
    driver.call('milestones.consult', { key, judgement: 'merge', summary: 'Merge #7?', detail })
  await consult('first')
  await does(
    KEYS.ctrl('o'),
    /Merge #7\? +review[\s\S]*It rounds.[\s\S]*│ \+new[\s\S]*y {2}Merge[\s\S]*o open in a browser/,
  )
  await does('radd a test\r', 'You answered')
  expect(await consult('first')).toMatchObject({ state: 'denied', reason: 'add a test' })
  await consult('second')
  await does(KEYS.ctrl('o'), /│ \+new[\s\S]*y {2}Merge/)
  await does('y', '› Message')
  expect(await consult('second')).toMatchObject({ state: 'allowed' })
})

test('a milestone that has used its budget is in the queue, and is given more from there', async () => {
  const team = await startHub()
  const driver = await drivenMilestone(team)
  const { does, type } = await openUi(team.alice)
  const board = { status: 'blocked', blockedBy: 'budget', detail: 'Over its budget: $2 of $1', issues: [] }
  await driver.call('workflows.checkpoint', { number: 1, state: { board }, activity: 'active' })
  await does(KEYS.ctrl('o'), /milestone v1 is blocked[\s\S]*y {2}Raise its budget/)
  type('y$5\r')
  await expect.poll(async () => (await team.alice.call('milestones.get', { id: 'v1' })).settings.budget).toBe('$5')
})
