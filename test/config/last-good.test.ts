import { expect, test } from 'vitest'
import { projectReader } from '../../src/config/last-good.ts'
import { writeFiles } from '../support/files.ts'
import { places } from '../support/learning.ts'

test('a bad reload keeps the last good settings and role, except for new work', () => {
  const { home, repo } = places()
  const logged = []
  const project = projectReader(home, {}, { warn: ({ err }) => logged.push(err.message) })
  const save = (settings: string, role: string) =>
    writeFiles(repo, { '.bullpen/config.yaml': settings, '.bullpen/roles/poet.md': role })
  save('model: one', 'Rhyme.')
  expect(project(repo).roles.get('poet').text).toBe('Rhyme.')

  save('modle: two', '---\nunclosed')
  expect(project(repo).settings.model).toBe('one')
  expect(project(repo).roles.get('poet').text).toBe('Rhyme.')
  expect(logged).toEqual([expect.stringContaining('config.yaml, line 1'), expect.stringContaining('poet.md, line 1')])
  expect(() => project(repo, { strictly: true })).toThrow('there is no setting "modle"')

  save('model: three', 'Scan.')
  expect([project(repo).settings.model, project(repo).roles.get('poet').text]).toEqual(['three', 'Scan.'])
})
