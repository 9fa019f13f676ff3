import { execFileSync } from 'node:child_process'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { awaitRequest, openHub, ROOT, startRunner } from '../../scripts/samples/machine.ts'
import { readSettings } from '../../scripts/samples/settings.ts'
import { homePaths } from '../../src/config/home.ts'
import { temporaryDirectory } from '../support/files.ts'
import { expectAnswers, released, VERSIONS } from '../support/released.ts'
import { newSqlitePath } from '../support/stores.ts'

/** What these hold lasts for minutes, or only until a person or a driver has acted. */
const PASSING = [
  'bridge_codes',
  'corrections',
  'duty_leases',
  'edits',
  'guests',
  'halted_chains',
  'halts',
  'host_calls',
  'job_leases',
  'notices',
  'request_keys',
  'team_pause',
  'workflow_commands',
]

describe.each(VERSIONS)('what %s wrote', (version) => {
  const { path, unzipped, recorded, restore } = released(version)

  test('it has rows in every table that lasts, and no path but its own', () => {
    const exported = String(unzipped('backup.jsonl.gz'))
    const counts = JSON.parse(/^\{"end":.*/m.exec(exported)[0]).end
    expect(Object.keys(counts).filter((table) => counts[table] === 0 && !PASSING.includes(table))).toEqual([])
    const paths = `${exported}${unzipped('recorded.json.gz')}`.match(/(?<=["`\s])(\/[\w.-]+){2}/g)
    expect(new Set(paths.filter((one) => one !== '/dev/null'))).toEqual(new Set([ROOT]))
  })

  test('its store opens whole', async () => {
    const place = newSqlitePath()
    writeFileSync(place, unzipped('store.db.gz'))
    const team = await openHub(place)
    onTestFinished(team.close)
    await expectAnswers(team.as(recorded().token), recorded().store)
  })

  test('its backup is restored with its memories, and its run and its milestone go on to their ends', async () => {
    const directory = temporaryDirectory()
    const { token, annId, store, memory } = recorded(directory)
    await restore(directory)
    const git = (...args: string[]) => execFileSync('git', args, { cwd: directory, encoding: 'utf8', stdio: 'pipe' })
    git('init', '--quiet', '--initial-branch=main', 'app')
    git('-C', 'app', 'fetch', '--update-head-ok', path('project.bundle'), 'refs/*:refs/*')
    git('-C', 'app', 'reset', '--hard')

    const home = homePaths({ HOME: directory })
    git('clone', path('memory.bundle'), 'memory')
    expect(git('-C', join(home.agentHomes, annId, 'memory'), 'log', '--stat')).toBe(
      git('-C', 'memory', 'log', '--stat'),
    )

    const team = await openHub(home.store)
    onTestFinished(team.close)
    const alice = team.as(token)
    const { call } = alice
    await expectAnswers(alice, store)
    const runner = await startRunner(team, directory)
    onTestFinished(runner.stop)
    await expectAnswers(alice, memory)

    const [{ id, threadId }] = await call('runs.list', {})
    await alice.send(threadId, 'Write the word good')
    await call('runs.resume', { id, maxTurns: 2 })
    await expect.poll(() => call('runs.get', { id })).toMatchObject({ status: 'completed', verified: true })

    for (const _issue of [1, 2])
      await call('approvals.answer', { id: (await awaitRequest(alice, 'merge')).id, allow: true })
    await expect.poll(() => call('milestones.get', { id: 'v1' })).toMatchObject({ status: 'completed' })
    expect(git('-C', 'app', 'ls-files', 'app-worker-*')).toBe('app-worker-1.txt\napp-worker-2.txt\n')
  })

  test('its settings files mean the same', () => {
    const files = join(temporaryDirectory(), 'settings')
    const directory = join(files, '..')
    cpSync(path('settings'), files, { recursive: true })
    const trusted = join(files, 'home', 'trusted.json')
    writeFileSync(trusted, readFileSync(trusted, 'utf8').replace(ROOT, directory))
    expect(readSettings(files)).toMatchObject(recorded(directory).settings)
  })
})
