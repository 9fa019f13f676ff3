import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { steps } from '../support/offline.ts'
import { startTeam } from '../support/team.ts'

test("an uncommitted file that an agent deletes in the person's checkout can be had back", async () => {
  const team = await startTeam()
  const git = (...args: string[]) => execFileSync('git', args, { cwd: team.repo, encoding: 'utf8' }).trim()
  const saved = () => git('for-each-ref', '--format=%(refname)', 'refs/bullpen/turns')
  writeFiles(team.repo, { 'draft.txt': 'only here' })
  await team.spawn('bob', { harness: 'claude' })
  team.script(steps({ shell: 'ls' }))
  await team.ask('@bob what is here?', { intent: 'question' })
  expect(saved()).toBe('')

  team.script(steps({ shell: 'rm draft.txt' }))
  await team.ask('@bob tidy up')
  expect(existsSync(join(team.repo, 'draft.txt'))).toBe(false)
  git('restore', '--source', saved(), 'draft.txt')
  expect(readFileSync(join(team.repo, 'draft.txt'), 'utf8')).toBe('only here')
})

test("the .env of a package inside the person's checkout is masked", async () => {
  const team = await startTeam()
  writeFiles(team.repo, {
    '.gitignore': '.env\n',
    'apps/api/a.js': '',
    'apps/api/.env': 'MAIL_SECRET=q8Lm2Vx9Tr4Kp7Wz\n',
  })
  await team.spawn('bob', { harness: 'claude' })
  team.script(() => ({ say: 'It is q8Lm2Vx9Tr4Kp7Wz.' }))
  expect((await team.ask('@bob what is the secret?')).text).toBe('It is [redacted:MAIL_SECRET].')
})
