import { expect, test } from 'vitest'
import { handlingOf } from '../../src/harnesses/codex/requests.ts'

test.each([
  ['/work/tree', 'git clean -fdx', ['git clean']],
  ['/home/my app', "cd '/home/my app' && git clean -fdx", undefined],
])('a request to leave the sandbox in %s shows as: %s', (cwd, detail, offered) => {
  const sandbox = { covers: () => true, options: { workspace: { project: '/app' } } }
  const turn = { rights: 'write', shell: { sandbox, isGranted: () => false }, rules: { cwd: '/work/tree', sandbox } }
  const params = { itemId: 'call', command: "/bin/bash -c 'git clean -fdx'", cwd, reason: 'To tidy up' }
  const { ask } = handlingOf('item/commandExecution/requestApproval', params, undefined, turn)
  expect([ask.detail, ask.grants?.map(({ value }) => value)]).toEqual([detail, offered])
})
