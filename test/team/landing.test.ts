// LANDING_SEED picks what happens and when the hub is killed, and LANDING_ROUNDS how often.
import { createHash } from 'node:crypto'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { pause } from '../../src/lib/signals.ts'
import { gitIn, LIBRARY, USES_ONLY_WHAT_IT_HAS } from '../support/changes.ts'
import { writeFiles } from '../support/files.ts'
import { repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'

const SEED = process.env.LANDING_SEED ?? '1'
const ROUNDS = Number(process.env.LANDING_ROUNDS ?? 8)
const AUTHORS = ['ann', 'bob', 'cat']
const ACP = `node '${join(import.meta.dirname, '..', 'support', 'plain-acp-agent.mjs')}'`

/** A number from 0 up to 1 that depends only on the seed and on what it is for. */
const draw = (...purpose: unknown[]) =>
  createHash('sha256').update(`${SEED} ${purpose}`).digest().readUInt32BE() / 2 ** 32
const pick = (choices, ...purpose: unknown[]) => choices[Math.floor(draw(...purpose) * choices.length)]

/** A patch, less what a base that moves cleanly changes in it. */
const essence = (patch: string) =>
  patch
    .split('\n')
    .filter((line) => /^([-+]|diff )/.test(line))
    .join('\n')

test(`through ${ROUNDS} rounds of work, moves and kills, only approved patches land and the base stays green (seed ${SEED})`, {
  timeout: 120_000 + ROUNDS * 60_000,
}, async () => {
  const team = await startTeam({ env: { BULLPEN_CHECKS: '["sh check.sh"]' } })
  const repo = repositoryAt(team.repo, { ...LIBRARY, 'check.sh': USES_ONLY_WHAT_IT_HAS, 'shared.txt': 'start\n' })
  const { call } = team.owner
  const start = repo.git('rev-parse', 'main')
  const worktrees = {}
  for (const name of AUTHORS) {
    worktrees[name] = (await team.json(['spawn', name, '--harness', 'acp', '--acp-command', ACP, '--worktree'])).cwd
    await call('agents.stop', { name })
  }
  const filesIn = (commit: string, folder: string) =>
    repo.git('ls-tree', '-r', '--name-only', commit, `${folder}/`).split('\n').filter(Boolean)
  const isGreen = (commit: string) =>
    filesIn(commit, 'uses').every((path) =>
      filesIn(commit, 'has').includes(`has/${repo.git('show', `${commit}:${path}`)}`),
    )

  const approved = new Set<string>()
  const persons = new Set([start])
  const dropped: string[] = []
  /** Each file that an author wrote, and that has to be in their worktree or on the base, until the person drops it there. */
  const written = new Map<string, string>()
  let hub = team.hub

  function work(name: string, round: number) {
    const cwd = worktrees[name]
    const own = `notes/${name}-${round}`
    written.set(own, cwd)
    writeFiles(cwd, { [own]: `${own}\n` })
    const deeds = [
      () => writeFiles(cwd, { [`has/${name}-${round}`]: 'it\n' }),
      () => writeFiles(cwd, { [`uses/${name}`]: 'total\n' }),
      () => writeFiles(cwd, { [`uses/${name}`]: 'base\n', 'has/total': 'adds\n' }),
      () => rmSync(join(cwd, 'has/total'), { force: true }),
      () => writeFiles(cwd, { 'shared.txt': `${own}\n` }),
    ]
    pick(deeds, round, name, 'deed')()
    if (draw(round, name, 'commit') < 0.4)
      for (const args of [
        ['add', '--all'],
        ['commit', '-qm', own],
      ])
        gitIn(cwd, ...args)
  }

  /** The person's git may meet ours at a lock, and then does nothing. */
  async function meddle(round: number, when: string) {
    const path = `theirs/${round}-${when}`
    const deed = pick(['commit', 'commit', 'rewind', 'edit', 'rest'], round, when)
    try {
      if (deed === 'edit') repo.write({ 'shared.txt': `the person's ${round} ${when}\n` })
      if (deed === 'commit') {
        repo.write({ [path]: 'mine\n' })
        repo.git('add', path)
        repo.git('commit', '--quiet', '--only', '--message', path, path)
        persons.add(repo.git('log', '-1', '--format=%H', '--', path))
      }
      const tip = repo.git('rev-parse', 'main')
      if (deed === 'rewind' && tip !== start && isGreen(`${tip}^`)) {
        repo.git('reset', '--quiet', '--keep', `${tip}^`)
        const gone = repo.git('rev-list', `${tip}^..ORIG_HEAD`).split('\n')
        dropped.push(...gone.filter((commit) => persons.has(commit)))
        for (const commit of gone)
          for (const note of repo.git('diff-tree', '-r', '--name-only', commit).split('\n')) written.delete(note)
      }
    } catch {
      rmSync(join(repo.root, path), { force: true })
      await vi.waitFor(() => repo.git('rm', '-qf', '--cached', '--ignore-unmatch', path), 30_000)
    }
  }

  for (let round = 0; round < ROUNDS; round++) {
    const authors = AUTHORS.filter((name) => draw(round, name) < 0.8)
    for (const name of authors) work(name, round)
    await meddle(round, 'before')
    for (const ref of authors) approved.add(essence((await call('changes.diff', { ref })).patch))
    await meddle(round, 'after the look')
    for (const name of authors)
      if (draw(round, name, 'sneak') < 0.15) writeFiles(worktrees[name], { [`unseen/${round}`]: name })
    await Promise.all(
      authors.map((ref) =>
        call('changes.land', { refs: [ref], waitSeconds: 0 }).catch(({ code }) => expect(code).toBe('conflict')),
      ),
    )

    await pause(draw(round, 'delay') * 4000)
    await meddle(round, 'meanwhile')
    const mine = repo.read('shared.txt')
    if (draw(round, 'kill') < 0.75) {
      await hub.stop('SIGKILL')
      hub = await team.restart()
    }
    const moving = async () =>
      (await call('changes.list', {})).filter(({ state }) => state === 'checking' || state === 'queued')
    await expect.poll(moving, { timeout: 120_000, interval: 500 }).toEqual([])

    // Landing what has landed only waits until its worktree has been brought level.
    const refs = (await call('changes.list', {})).filter(({ state }) => state === 'landed').map(({ id }) => id)
    if (refs.length > 0) await call('changes.land', { refs })

    expect(isGreen('main'), `round ${round}: the base is green`).toBe(true)
    const history = repo.git('rev-list', `${start}..main`).split('\n').filter(Boolean)
    for (const commit of history.filter((one) => !persons.has(one)))
      expect([...approved], `round ${round}: ${commit} was approved`).toContain(
        essence(repo.git('diff-tree', '-p', '-M', '--no-commit-id', commit)),
      )
    expect(history.filter((commit) => dropped.includes(commit))).toEqual([])
    for (const commit of dropped)
      expect(filesIn('main', 'theirs')).not.toContain(repo.git('log', '-1', '--format=%s', commit))
    expect(repo.git('status', '--porcelain').replace('M shared.txt', ''), `round ${round}: the checkout is whole`).toBe(
      '',
    )
    expect(existsSync(join(repo.root, '.git/MERGE_HEAD'))).toBe(false)
    if (mine.startsWith("the person's")) expect(readFileSync(join(repo.root, 'shared.txt'), 'utf8')).toBe(mine)
    for (const [path, cwd] of written)
      expect([join(cwd, path), join(repo.root, path)].some(existsSync), `round ${round}: ${path} is kept`).toBe(true)

    // An author whose work came back gives up what stood in its way, and the person their edit, so that more can land.
    repo.git('checkout', '--quiet', '--', 'shared.txt')
    for (const { author, state, worktree } of await call('changes.list', { ended: 0 })) {
      if (state !== 'open' || draw(round, author, 'yield') < 0.3) continue
      const since = repo.git('for-each-ref', '--format=%(objectname)', `refs/bullpen/base/bullpen%2F${author}/`)
      gitIn(worktree, 'restore', '--source', since, '--', 'shared.txt', 'has', 'uses')
      rmSync(join(worktree, 'uses', author), { force: true })
    }
  }
  const landed = (await call('changes.list', { ended: 1000 })).filter(({ state }) => state === 'landed')
  expect(landed.length, 'the rounds landed something').toBeGreaterThan(ROUNDS / 2)
})

test('changes, diff, revise and land work from the command line, and say what happened', async () => {
  const team = await startTeam({ env: { BULLPEN_CHECKS: '["sh check.sh"]' } })
  const repo = repositoryAt(team.repo, { ...LIBRARY, 'check.sh': USES_ONLY_WHAT_IT_HAS })
  for (const [name, files] of Object.entries({ ann: { 'has/cart': 'cart\n' }, bob: { 'uses/it': 'nothing\n' } })) {
    const spawned = await team.run(['spawn', name, '--harness', 'acp', '--acp-command', ACP, '--worktree'])
    expect(spawned.stdout, spawned.stderr).toContain(`bullpen diff ${name}. Land it: bullpen land ${name}`)
    writeFiles((await team.agent(name)).cwd, files)
    await team.json(['stop', name])
  }
  repo.commit({ 'news.txt': 'new\n' })
  expect(await team.json(['list'])).toMatchObject([{ name: 'ann', ahead: 0, behind: 1, dirty: true }, { name: 'bob' }])
  expect((await team.run(['changes'])).stdout).toMatch(/ch\d+ +open +ann +main +0 +1 +yes +Work by ann/)
  expect(await team.json(['diff', 'ann'])).toMatchObject({
    files: [{ path: 'has/cart', added: 1, removed: 0 }],
    patchId: expect.any(String),
  })
  expect(await team.run(['diff', 'bob'])).toMatchObject({
    stdout: expect.stringContaining('+nothing'),
    stderr: expect.stringContaining('1 file, +1 -0, for main'),
  })

  const { code, stdout } = await team.run(['land', 'ann', 'bob', '--json'])
  expect([code, JSON.parse(stdout).map(({ state }) => state)]).toEqual([1, ['landed', 'open']])
  expect((await team.run(['land', 'bob'])).stdout).toMatch(
    /has not landed.*`sh check.sh` failed.*`bullpen changes show ch\d+`/,
  )
  expect((await team.run(['revise', 'bob', 'use', 'the', 'cart'])).stdout).toMatch(/^ch\d+ has gone back to bob/)
  expect(await team.json(['changes', 'drop', 'bob'])).toMatchObject({
    state: 'dropped',
    detail: expect.stringContaining('refs/bullpen/saved/bob'),
  })
})
