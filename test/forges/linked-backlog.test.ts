import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { addFollowUp, readBacklog } from '../../src/forges/local/backlog/index.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

const ITEM = '- [ ] Tidy up\n'
const FOLLOW_UP = { title: 'More', body: 'echo more', mark: '<!-- mark -->' }

function linkedTo(target: string) {
  const names = ['notes/plan.md', 'keys/age.md', 'app/docs/plan.md', 'app/.claude/CLAUDE.md', 'app/.git/HEAD']
  const top = writeFiles(temporaryDirectory(), Object.fromEntries(names.map((name) => [name, ITEM])))
  symlinkSync(join(top, target), join(top, 'app/BACKLOG.md'))
  const backlog = { path: join(top, 'app/BACKLOG.md'), root: join(top, 'app'), secrets: [join(top, 'keys')] }
  return { backlog, real: join(top, target) }
}

test('a backlog can be a link to another Markdown file of the checkout', () => {
  const { backlog } = linkedTo('app/docs/plan.md')
  addFollowUp(backlog, FOLLOW_UP)
  expect(readBacklog(backlog, []).entries.map(({ title }) => title)).toEqual(['Tidy up', 'More'])
})

test.each(['notes/plan.md', 'app/.claude/CLAUDE.md'])('a link to %s is read, and never written through', (target) => {
  const { backlog, real } = linkedTo(target)
  expect(readBacklog(backlog, []).entries).toHaveLength(1)
  expect(() => addFollowUp(backlog, FOLLOW_UP)).toThrow('by a link that an agent could have made')
  expect(readFileSync(real, 'utf8')).toBe(ITEM)
})

test('a link to a secret is not read, and no task is added to a folder outside', () => {
  for (const secret of ['keys/age.md', 'keys'])
    expect(() => readBacklog(linkedTo(secret).backlog, [])).toThrow('closed to agents')
  const { backlog, real } = linkedTo('notes')
  expect(() => addFollowUp(backlog, FOLLOW_UP)).toThrow('by a link that an agent could have made')
  expect(readdirSync(real)).toEqual(['plan.md'])
})
