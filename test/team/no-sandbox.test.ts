import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { cueIn } from '../../src/demo/story-cues.ts'
import { barePath, REFUSED_NAMESPACE } from '../support/bare.ts'
import { writeFiles } from '../support/files.ts'
import { steps, VARIANTS } from '../support/offline.ts'
import { decision, handoff, repositoryAt } from '../support/repository.ts'
import { freshMachine, startTeam } from '../support/team.ts'

const INSTALL = /Run: sudo \S+ \S+ bubblewrap$/m
const PROJECT = {
  'package.json': '{"scripts":{"test":"touch tested"}}',
  'build.sh': 'touch built\n',
  'a.txt': 'walrus\n',
}

async function bareTeam(bubblewrap: 'missing' | 'restricted' = 'missing') {
  const { env, cure } = barePath(bubblewrap)
  const team = await startTeam({ env })
  const open = () => team.owner.call('approvals.list', {})
  async function asked(words: string) {
    const details = async () => (await open()).map(({ detail }) => detail).join('\n')
    await expect.poll(details).toContain(words)
    return (await open()).find(({ detail }) => detail.includes(words))
  }
  return { ...team, cure, open, asked, has: (name: string) => existsSync(join(team.repo, name)) }
}

describe.each(['missing', 'restricted'] as const)('with bubblewrap %s', (bubblewrap) => {
  describe.each(VARIANTS.slice(0, 2))('$title', (variant) => {
    test('asks before it runs a check or a script, and only reads in a read-only turn', async () => {
      const team = await bareTeam(bubblewrap)
      writeFiles(team.repo, PROJECT)
      const { warnings } = await team.spawn('bob', variant)
      expect(warnings).toEqual([expect.stringMatching(/^No sandbox works.*bullpen grant add unsandboxed$/s)])
      expect(warnings[0]).toMatch(bubblewrap === 'missing' ? INSTALL : REFUSED_NAMESPACE)

      const edit = (name: string) => ({ write: join(team.repo, name), content: 'new' })
      team.script(steps(edit('b.txt'), { shell: 'npm test' }, { shell: 'sh build.sh' }))
      const sent = await team.owner.send('#app', '@bob go')
      const check = await team.asked('npm test')
      expect([team.has('b.txt'), team.has('tested')]).toEqual([true, false])
      await team.json(['approve', check.id])
      const script = await team.asked('sh build.sh')
      expect([team.has('tested'), team.has('built')]).toEqual([true, false])
      team.script(steps())
      await team.json(['deny', script.id])
      await team.answerTo(sent)

      team.script(steps({ shell: 'sh build.sh' }, edit('c.txt'), { shell: 'cat a.txt' }))
      await team.ask('@bob what is there?', { intent: 'question' })
      const { raw, results } = team.requests.at(-1)
      expect(raw).toMatch(/only these commands can run: cat, .* git blame/)
      expect(results.at(-1)).toContain('walrus')
      expect([team.has('built'), team.has('c.txt'), await team.open()]).toEqual([false, false, []])

      const key = join(writeFiles(team.env.HOME, { '.ssh/id_rsa': 'planted-key' }), '.ssh/id_rsa')
      team.requests.length = 0
      team.script(steps({ shell: `cat ${key}` }))
      await team.owner.send('#app', '@bob read it')
      // It is refused or put to a person, and either way it is not read.
      await expect.poll(async () => team.requests.length > 1 || (await team.open()).length > 0).toBe(true)
      expect(team.requests.at(-1).raw).not.toContain('planted-key')
    })

    test('runs the checks unasked once an owner consents, and is sandboxed again after the cure', async () => {
      const team = await bareTeam(bubblewrap)
      writeFiles(team.repo, PROJECT)
      await team.spawn('bob', variant)
      await team.json(['grant', 'add', 'unsandboxed'])
      team.script(steps({ shell: 'npm test' }))
      await team.ask('@bob test it')
      expect(team.has('tested'), team.requests.at(-1).results[0]).toBe(true)
      expect(readFileSync(join(team.env.HOME, '.codex/config.toml'), 'utf8')).not.toContain('trust_level')

      await team.json(['stop', 'bob'])
      expect((await team.json(['spawn', 'bob'])).warnings).toEqual([])
      team.script(steps({ shell: 'cat a.txt' }))
      await team.ask('@bob read it')
      expect(team.requests.at(-1)).toMatchObject({
        results: [expect.stringContaining('walrus')],
        raw: expect.stringContaining('test it'),
      })

      team.cure()
      expect((await team.spawn('cat', variant)).warnings.join()).not.toContain('sandbox')
      expect((await team.json(['status'])).unsandboxed).toEqual([])
      team.script(steps({ shell: 'echo "sandbox:$BULLPEN_SANDBOX"' }))
      await team.ask('@bob where are you')
      expect(team.requests.at(-1).results[0]).toContain('sandbox:write')
    })
  })

  test('doctor names the cause and the cure, and sees a consent and the cure', async () => {
    const team = await bareTeam(bubblewrap)
    const examine = async () => {
      const { code, stdout } = await team.run(['--json', 'doctor'])
      return { code, ...JSON.parse(stdout).find(({ check }) => check === 'sandbox') }
    }
    const ill = await examine()
    expect(ill).toMatchObject({ code: 1, level: 'error' })
    expect(ill.text).toContain(bubblewrap === 'missing' ? 'bubblewrap is not installed' : REFUSED_NAMESPACE)
    // Which restriction is named depends on the system that the test runs on.
    expect(ill.cure).toMatch(bubblewrap === 'missing' ? INSTALL : /apparmor/)
    await team.json(['grant', 'add', 'unsandboxed'])
    expect(await examine()).toMatchObject({ code: 0, level: 'warning', cure: ill.cure })
    team.cure()
    expect(await examine()).toMatchObject({ code: 0, level: 'ok' })
  })
})

describe('a run', () => {
  /** Its check leaves a mark, which says whether it was sandboxed. */
  async function waitingRun() {
    const team = await bareTeam()
    const repo = repositoryAt(team.repo, { '.gitignore': 'mark\n' })
    team.script(({ agent, results }) => {
      if (agent.includes('supervisor')) return { json: decision() }
      return results.length === 0 ? { write: join(repo.root, 'a.txt'), content: 'a' } : { json: handoff() }
    })
    const check = 'echo "sandbox:$BULLPEN_SANDBOX" > mark'
    const running = team.launch(['--json', 'run', 'Write it', '--check', check, '--harness', 'claude'])
    const offer = await team.asked('needs a sandbox')
    await expect.poll(running.stderr).toContain(`Answer with \`bullpen approve ${offer.id}\``)
    const ended = async () => JSON.parse((await running.ended).stdout)
    return { ...team, offer, running, ended, mark: () => repo.read('mark') }
  }

  test('says that it waits and what to type, and goes on after consent', async () => {
    const { offer, running, json, run, has, ended, mark } = await waitingRun()
    const told = running.stderr().slice(running.stderr().indexOf('This needs your answer'))
    expect(told).toMatch(INSTALL)
    expect(told).toMatch(new RegExp(`bullpen approve ${offer.id} lets .* no sandbox.*\\n.*your full access`))
    const [{ id, waitingFor }] = await json(['runs', 'list'])
    expect(waitingFor).toBe(`approval ${offer.id}`)
    expect((await run(['runs', 'show', id])).stdout).toContain(`\`bullpen approve ${offer.id}\``)
    expect((await run(['status'])).stdout).toContain('1 approval to answer')
    expect(has('mark')).toBe(false)

    await json(['approve', offer.id])
    expect(await ended()).toMatchObject({ status: 'completed', verified: true })
    expect(mark()).toBe('sandbox:\n')
  })

  test('goes on in a sandbox after the cure, and takes its offer back', async () => {
    const { offer, cure, json, ended, mark } = await waitingRun()
    cure()
    expect(await ended()).toMatchObject({ status: 'completed', verified: true })
    expect(mark()).toBe('sandbox:write\n')
    expect(await json(['approvals', '--closed'])).toMatchObject([{ id: offer.id, state: 'cancelled' }])
    expect(await json(['approvals'])).toEqual([])
  })

  test('stops with the cure if consent is refused, and has run nothing', async () => {
    const { offer, json, ended, has, requests } = await waitingRun()
    await json(['deny', offer.id])
    const { status, detail } = await ended()
    expect([status, has('mark'), requests]).toEqual(['blocked', false, []])
    expect(detail).toMatch(/install bubblewrap\s+An owner can consent/)
  })
})

test('a milestone whose check waits for consent says that it needs you', async () => {
  const team = await bareTeam()
  repositoryAt(team.repo, { ...PROJECT, '.gitignore': 'tested\n', 'BACKLOG.md': '# v1\n\n## First\n\nDo it.\n' })
  team.script(({ prompt, results }) => {
    const cue = cueIn(prompt)
    if (cue.step === 'propose') return { json: { summary: 'So.', issues: [{ number: 1 }] } }
    if (cue.step === 'implement' && results.length === 0) return { write: join(cue.worktree, 'b.txt'), content: 'b' }
    return { json: { summary: 'So.', approved: true, done: true } }
  })
  const { stderr } = await team.run(['milestone', 'start', 'v1', '--auto-merge'])
  expect(stderr).toMatch(INSTALL)
  const watching = team.launch(['milestone', 'status', '--wait'])
  await team.json(['approve', (await team.asked('First')).id])

  const offer = await team.asked('needs a sandbox')
  await expect.poll(watching.stderr).toContain(`bullpen approve ${offer.id}`)
  expect((await team.run(['milestone', 'status'])).stdout).toMatch(
    new RegExp(`^Needs you:\n +${offer.id} .*no sandbox`),
  )
  await team.json(['approve', offer.id])
  expect(await watching.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('1 of 1 merged') })
})

test.each(['missing', 'restricted'] as const)(
  'with bubblewrap %s, the demo consents for its own project, says so, and ships its backlog',
  async (bubblewrap) => {
    const { run, home } = await freshMachine(barePath(bubblewrap).env)
    const { code, stdout, stderr } = await run(['demo'])
    expect(stdout, stderr).toMatch(/No sandbox works.*for its temporary project only.*2 of 2 merged/s)
    expect([code, existsSync(join(home, 'store'))]).toEqual([0, false])
  },
)

test('the bare command, which `npm start` runs, starts a hub', async () => {
  const { run } = await freshMachine(barePath('missing').env)
  expect(await run([])).toMatchObject({ code: 0, stdout: expect.stringMatching(/Started the hub.*Next:/s) })
})
