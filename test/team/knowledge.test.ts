import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { steps } from '../support/offline.ts'
import { isRunning, startTeam } from '../support/team.ts'

const TOKEN = `ghp_${'PLANTED1'.repeat(4)}`

test('a Claude Code session with a nearly full context hands off to Codex, which gets the briefing first', async () => {
  const team = await startTeam()
  const before = await team.spawn('bob', { harness: 'claude' }, '--handoff-at', '0.7', '--handoff-harness', 'codex')
  const task = await team.owner.call('tasks.create', { title: 'Port the lexer', channel: '#app', owner: 'bob' })
  await team.awaitMessage('#app', ({ author }) => author === 'bob')
  const { windowTokens } = (await team.owner.call('agents.context', { name: 'bob', action: 'usage' })).usage

  const contextTokens = Math.round(windowTokens * 0.8)
  team.script(async ({ harness, prompt }) => {
    if (harness === 'codex') return { say: prompt.includes('MEANWHILE') ? 'Seen by Codex' : 'Going on' }
    if (!prompt.includes('Make your answer the handoff')) return { say: 'The walrus is half ported', contextTokens }
    await team.owner.send('#app', '@bob MEANWHILE')
    return { say: 'Goal: port the lexer. Next steps: THE-NARWHAL.', contextTokens }
  })
  await team.ask('@bob keep at it')
  await team.awaitMessage('#app', ({ author, text }) => author === 'bob' && text === 'Seen by Codex')

  const first = team.requests.find(({ harness }) => harness === 'codex')
  expect(first.agent).toBe('bob')
  for (const part of ['THE-NARWHAL', 'You are taking over', `${task.id} (claimed)`, 'you may change files']) {
    expect(first.prompt).toContain(part)
  }
  expect(first.raw).not.toMatch(/walrus|MEANWHILE/)
  expect(team.requests.filter(({ harness, raw }) => harness === 'claude' && raw.includes('MEANWHILE'))).toEqual([])
  expect(await team.agent('bob')).toMatchObject({ id: before.id, harness: 'codex' })
  expect(await isRunning(before.pid)).toBe(false)

  await team.json(['stop', 'bob'])
  team.script(() => ({ say: '[silent]' }))
  const asked = team.requests.length
  expect(await team.json(['handoff', 'bob', '--harness', 'claude'])).toMatchObject({
    state: 'claimed',
    source: 'store',
  })
  await expect.poll(() => team.requests[asked]?.prompt).toContain('Seen by Codex')
  expect(team.requests[asked].harness).toBe('claude')
})

test('why follows renames for a person and for an agent, and two agents in one file are told', async () => {
  const team = await startTeam()
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...args], { cwd: team.repo, env: team.env })
  writeFiles(team.repo, { 'src/store.ts': 'export const store = 1\n' })
  for (const args of [
    ['add', '.'],
    ['commit', '-m', 'a'],
    ['mv', 'src/store.ts', 'src/db.ts'],
    ['commit', '-m', 'b'],
  ])
    git(...args)
  await Promise.all([team.spawn('bob', { harness: 'claude' }), team.spawn('carol', { harness: 'codex' })])

  let sent = await team.owner.send('#app', 'Flat files', {
    details: `Use ${TOKEN}`,
    title: 'Storage',
    artifacts: ['src/store.ts'],
  })
  const threads = [(await team.json(['decide', sent.id])).threadId]
  for (const text of ['SQLite', 'PostgreSQL\n## Status']) {
    sent = await team.json(['split', sent.threadId, text])
    threads.unshift((await team.owner.call('threads.decide', { message: sent.id })).threadId)
  }
  const lineage = [
    { text: 'PostgreSQL\n## Status', superseded: false, supersedes: threads[1] },
    { text: 'SQLite', superseded: true, supersedes: threads[2] },
    { text: 'Flat files', superseded: true, supersedes: null },
  ]
  expect(await team.json(['why', 'flat', 'files'])).toMatchObject(lineage)
  expect(await team.json(['why', 'db.ts'], { cwd: join(team.repo, 'src') })).toMatchObject(lineage)
  const { files } = await team.json(['decisions', 'export'])
  expect(files).toEqual(threads.map((id) => join(team.repo, `docs/decisions/${id}-storage.md`)).reverse())
  expect(readFileSync(files[1], 'utf8')).toContain(`- Status: superseded by [${threads[0]}](${threads[0]}-storage.md)`)
  expect(readFileSync(files[0], 'utf8')).toContain('> Use [redacted]')
  expect(readFileSync(files[2], 'utf8')).toContain('## Decision\n\n> PostgreSQL\n> ## Status\n')

  const search = { hub: 'search', input: { query: 'src/db.ts' } }
  const write = (content: string) => ({ write: join(team.repo, 'shared.txt'), content })
  const scripts = { bob: steps(search, write('bob')), carol: steps(write('carol')) }
  const isWarned = ({ prompt }) => prompt.includes('Another agent is editing')
  team.script((request) => (isWarned(request) ? { say: 'noted' } : scripts[request.agent](request)))
  await team.ask('@bob why, and write')
  expect(team.requests.at(-1).results[0]).toMatch(
    /\(current\).*PostgreSQL.*superseded.*SQLite.*superseded.*Flat files/s,
  )
  await team.owner.send('#app', '@carol write too')
  const warned = () => team.requests.filter((one) => isWarned(one) && one.prompt.includes('both edited "shared.txt"'))
  await expect.poll(() => [...new Set(warned().map(({ agent }) => agent))].sort()).toEqual(['bob', 'carol'])
})
