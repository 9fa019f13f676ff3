import { execFileSync } from 'node:child_process'
import { mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Ranking } from '../../src/memory/ranking.ts'
import { writeFiles } from '../support/files.ts'
import { learningTeam } from '../support/learning.ts'

const NOTES = {
  english: 'Database migrations are run with make migrate.',
  german: 'Die Übersetzungen liegen im Ordner locales.',
  russian: 'Платежи проверяются через тестовый шлюз.',
  chinese: '部署之前必须清理缓存。',
  japanese: 'ログイン画面のテストは不安定です。',
  korean: '결제 모듈은 재시도가 필요합니다.',
  thai: 'ต้องสำรองฐานข้อมูลก่อน',
  hindi: 'भुगतान सेवा धीमी है',
}

test.each([
  ['migrating the database', 'english'],
  ['eine Ubersetzung im Ordner ergänzen', 'german'],
  ['проверь платеж в шлюзе', 'russian'],
  ['请帮我部署并清理', 'chinese'],
  ['ログインを直して', 'japanese'],
  ['결제를 재시도', 'korean'],
  ['ฐานข้อมูล', 'thai'],
  ['भुगतान सेवा', 'hindi'],
  ['please make the header of the page blue', undefined],
])('%s finds %s', (query, path) => {
  const ranking = new Ranking()
  for (const [name, text] of Object.entries(NOTES)) ranking.set({ path: name, description: '', text })
  expect(ranking.search(query).find(({ convincing }) => convincing)?.path).toBe(path)
})

test('a rare word finds its file among thousands that share the common ones', () => {
  const ranking = new Ranking()
  for (let at = 0; at < 3000; at++)
    ranking.set({ path: `${at}`, description: 'flaky build', text: `flaky build, case ${at}` })
  ranking.set({ path: 'needle', description: '', text: 'The walrus makes the build flaky.' })
  expect(ranking.search('flaky walrus build')[0].path).toBe('needle')
  ranking.delete('needle')
  expect(ranking.search('walrus')).toEqual([])
})

test('a context is given the system files and what bears on its task, and nothing twice', async () => {
  const team = await learningTeam()
  const bob = await team.spawn('bob')
  writeFiles(bob.memory, {
    'system/identity.md': 'I look after the parser.',
    'project/migrations.md': NOTES.english,
    'project/fonts.md': 'Fonts are licensed per seat.',
  })
  const first = await bob.briefing('add a database migration')
  expect(first.match(/parser|make migrate|Fonts/g)).toEqual(['parser', 'make migrate'])
  expect(await bob.briefing('another database migration')).toBe('')
  await bob.write('identity', 'And the lexer.')
  expect(await bob.briefing('what about a database migration')).toBe('')

  writeFiles(bob.memory, { 'system/identity.md': 'And the lexer.\nAnd the printer.' })
  const changed = await bob.briefing('hello')
  expect(changed).toContain('\nAnd the printer.\nNo longer holds: I look after the parser.')
  expect(changed).not.toContain('lexer')
  writeFiles(bob.memory, { 'project/deep/caching.md': 'Purge the edge cache after a deploy.' })
  await expect.poll(() => bob.briefing('deploy, and mind the cache')).toContain('Purge the edge cache')

  const resumed = await bob.reopen({ resumed: true })
  expect(await resumed.briefing('a database migration')).not.toContain('<memory')
  resumed.compact()
  expect(await resumed.briefing('a database migration')).toMatch(
    /printer.*make migrate.*save it with the `memory` tool/s,
  )
  const cleared = await resumed.reopen({ resumed: false })
  expect(await cleared.briefing('hello')).toContain('printer')
  expect(team.warnings).toEqual([])
})

test('each file stays within its limit and all within the budget, and the newest text is what is kept', async () => {
  const team = await learningTeam({ memoryBudgetCharacters: 700 })
  const bob = await team.spawn('bob')
  const lines = (word: string) => Array.from({ length: 100 }, (_, at) => `${word} ${at}`).join('\n')
  writeFiles(bob.memory, {
    'system/identity.md': `---\nlimit: 100\n---\n${lines('self')}`,
    'system/project-context.md': lines('context'),
    'project/walrus.md': lines('walrus'),
  })
  const briefing = await bob.briefing('the walrus')
  const bodies = [...briefing.matchAll(/<memory.*cut=.*>\n([^<]*)\n</g)].map(([, body]) => body)
  expect(bodies.map((body) => body.split('\n').at(-1))).toEqual(['self 99', 'context 99'])
  expect(bodies[0].length).toBeLessThanOrEqual(100)
  expect(bodies.join('').length).toBeLessThanOrEqual(700)
  expect(briefing).not.toContain('walrus')
})

test('a terminal is briefed with memory and skills, and its edits and preferences are committed', async () => {
  const team = await learningTeam()
  const bob = await team.spawn('bob', {}, { isTerminal: true })
  writeFiles(bob.memory, { 'project/migrations.md': NOTES.english })
  expect(await bob.briefing('Add a database migration. Always use pnpm.')).toMatch(
    /Always use pnpm.*make migrate.*keeping-memory.*SKILL\.md/s,
  )
  expect(await bob.briefing('another database migration')).toBe('')
  await bob.hooks.close()
  const git = (...args: string[]) => execFileSync('git', args, { cwd: bob.memory, encoding: 'utf8' })
  expect(git('status', '--porcelain')).toBe('')
  expect(git('show', 'HEAD:system/operator-profile.md')).toContain('Always use pnpm')
})

test('a reminder comes every 12 turns', async () => {
  const bob = await (await learningTeam()).spawn('bob')
  const reminded = []
  for (let turn = 1; turn <= 25; turn++) if (await bob.briefing('hello')) reminded.push(turn)
  expect(reminded).toEqual([12, 24])
})

test("a run's lessons reach later agents of its role, and the oldest make room without being lost", async () => {
  const team = await learningTeam({ memoryFileCharacters: 300 })
  const learn = (run: string, goal: string, lessons: string[]) =>
    team.runner.call('memory.learn', {
      project: team.repo,
      run,
      goal,
      outcome: 'completed',
      lessons,
      evidence: ['token=abc123def456'],
    })
  const first = await learn('r1', 'Speed up invoice export', ['The walrus fixture is slow.'])
  expect(await learn('r1', 'Speed up invoice export', ['The walrus fixture is slow!'])).toEqual({
    ...first,
    lessons: 0,
  })
  const early = await (await team.spawn('one', { memory: 'shared', harness: 'codex' })).briefing(
    'export invoices as CSV',
  )
  expect(early).toMatch(/walrus fixture.*Speed up invoice export/s)
  expect(early).not.toContain('abc123')

  await learn(
    'r2',
    'Other work',
    ['alpha', 'bravo', 'delta'].map((word) => `${word} `.repeat(12)),
  )
  const later = await team.spawn('two', { memory: 'shared' })
  expect((await later.briefing('hello')).match(/walrus|delta/)[0]).toBe('delta')
  expect(await later.briefing('the walrus fixture')).toMatch(/project\/lessons\/.*walrus fixture is slow/s)
  const { directory } = await team.alice.call('memory.status', { project: team.repo })
  expect(readdirSync(join(directory, 'episodes'))).toHaveLength(2)
})

test('a memory that cannot be read costs no turn', async () => {
  const team = await learningTeam()
  const bob = await team.spawn('bob')
  writeFiles(bob.home, { memory: 'a file where the folder should be' })
  expect(await bob.briefing('hello')).toBe('')
  expect(team.warnings).toContain('memory or skills failed')
  rmSync(bob.memory)
  mkdirSync(bob.memory)
  writeFiles(bob.memory, { 'system/identity.md': 'Back again.' })
  expect(await bob.briefing('hello')).toContain('Back again.')
})
