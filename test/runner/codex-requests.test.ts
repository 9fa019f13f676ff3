import { expect, test } from 'vitest'
import { handlingOf } from '../../src/harnesses/codex/requests.ts'

test.each([
  ['/work/tree', 'git clean -fdx'],
  ['/home/my app', "cd '/home/my app' && git clean -fdx"],
])('a request to leave the sandbox in %s shows as: %s', (cwd, detail) => {
  const sandbox = { covers: () => true, options: { workspace: { project: '/app' } } }
  const turn = { rights: 'write', shell: { sandbox, isGranted: () => false }, rules: { cwd: '/work/tree', sandbox } }
  const params = { itemId: 'call', command: "/bin/bash -c 'git clean -fdx'", cwd, reason: 'To tidy up' }
  const { ask } = handlingOf('item/commandExecution/requestApproval', params, undefined, turn)
  expect([ask.detail, ask.grants?.map(({ value }) => value)]).toEqual([detail, ['git clean']])
})

test("in a person's own session a request shows its directory, and that it would leave Codex's sandbox", () => {
  const params = { command: 'make', cwd: '/other', reason: 'It needs the network' }
  const { ask } = handlingOf('item/commandExecution/requestApproval', params, undefined, { rights: 'write' })
  expect(ask).toEqual({ tool: 'shell outside the sandbox', summary: expect.any(String), detail: 'cd /other && make' })
})

test('a request to change files tells a deletion from a new file, and names where a move ends', () => {
  const changes = [
    { path: '/a', diff: 'one\n', kind: { type: 'add' } },
    { path: '/b', diff: 'two\n', kind: { type: 'delete' } },
    { path: '/c', diff: '@@\n-x\n+y', kind: { type: 'update', move_path: '/d' } },
  ]
  const { ask } = handlingOf('item/fileChange/requestApproval', {}, { changes }, { rights: 'write' })
  expect(ask.detail).toBe('Write: /a\n+one\nDelete: /b\n-two\nMove to /d: /c\n@@\n-x\n+y')
})
