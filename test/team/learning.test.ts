import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { SAVED_AS, skill } from '../support/learning.ts'
import { steps } from '../support/offline.ts'
import { freshMachine, startTeam } from '../support/team.ts'

test('a skill, a preference and a note reach Claude Code, and then Codex under the same name', async () => {
  const team = await startTeam()
  const asSaved = SAVED_AS['as UTF-16LE'](skill('Use when: polishing the walrus', '', 'SKILL-BODY'))
  writeFiles(team.repo, { '.skills/walrus-care/SKILL.md': asSaved })
  const path = join(team.repo, '.skills/walrus-care/SKILL.md')
  expect(await team.json(['skills'])).toContainEqual(
    expect.objectContaining({ name: 'walrus-care', scope: 'project', path }),
  )

  const { id } = await team.spawn('bob', { harness: 'claude' })
  const note = { action: 'append', path: 'narwhal', text: 'The narwhal fixture needs a cold start.' }
  team.script(steps({ tool: 'Skill', input: { skill: 'bullpen:walrus-care' } }, { hub: 'memory', input: note }))
  await team.ask('@bob hello. Always use pnpm.')
  expect(team.requests[0].raw).toContain('walrus-care: outside text: \\"Use when: polishing the walrus')
  expect(team.requests[0].prompt).not.toContain('walrus')
  expect(team.requests.some(({ raw }) => raw.includes('SKILL-BODY'))).toBe(true)
  const [latest] = await team.json(['memory', 'log', '--agent', 'bob'])
  expect(latest.subject).toMatch(/^Add to project\/narwhal.md \(bob, answering m\d+\)/)

  await team.json(['stop', 'bob'])
  await team.spawn('bob', { harness: 'codex' })
  team.script(steps({ shell: `cat ${join(team.home, 'sessions', id, 'skills/walrus-care/SKILL.md')}` }))
  await team.ask('@bob why is the narwhal fixture slow?')
  const { harness, raw, prompt, results } = team.requests.at(-1)
  expect(harness).toBe('codex')
  expect(raw).toMatch(/- walrus-care: /)
  expect(prompt).toMatch(/Always use pnpm.*needs a cold start/s)
  expect(results[0]).toContain('SKILL-BODY')
  expect(await team.json(['skills', 'show', 'walrus-care', '--agent', 'bob'])).toMatchObject({ uses: 2 })
  for (const own of ['.claude/skills', '.codex/skills/walrus-care', '.agents'])
    expect([team.env.HOME, team.repo].some((root) => existsSync(join(root, own)))).toBe(false)

  // Clearing reads the settings again.
  writeFiles(team.repo, { '.bullpen/config.yaml': 'modle: [' })
  team.script(steps())
  await team.json(['clear', 'bob'])
  expect((await team.ask('@bob still there?')).text).toBe('done')
  expect((await team.error(['spawn', 'eve'])).message).toContain('config.yaml, line 1')
})

test('a backup holds memory with its history, and a bad one changes nothing', async () => {
  const team = await startTeam()
  await team.owner.call('members.create', { name: 'bob', kind: 'agent' })
  await team.json(['memory', 'remember', 'Be terse', '--agent', 'bob'])
  const { directory } = await team.json(['memory', '--agent', 'bob'])
  const history = await team.owner.call('memory.log', { agent: 'bob' })
  writeFiles(directory, { 'project/draft.md': 'Not committed yet.', '../skills/own/SKILL.md': skill('Own') })
  const { file } = await team.json(['backup'])

  const other = await freshMachine()
  const whole = gunzipSync(readFileSync(file)).toString()
  const bad = join(other.directory, 'bad.jsonl')
  writeFileSync(bad, whole.replace('/memory/project/draft.md', '/../../escaped.md'))
  expect((await other.error(['restore', bad])).message).toMatch(/line \d+ is not a piece of a memory/)
  expect(existsSync(join(other.home, 'agents'))).toBe(false)

  expect(await other.json(['restore', file])).toMatchObject({ memories: 1 })
  await other.start(['serve'])
  const credential = { env: { BULLPEN_TOKEN: team.owner.token } }
  const restored = await other.json(['memory', 'log', '--agent', 'bob'], credential)
  expect(restored.slice(1)).toEqual(history)
  expect(restored[0].subject).toBe('Pick up edits by hand: project/draft.md')
  expect((await other.json(['memory', 'profile', '--agent', 'bob'], credential)).text).toContain('Be terse')
  expect(await other.json(['skills', 'show', 'own', '--agent', 'bob'], credential)).toMatchObject({ scope: 'agent' })
})
