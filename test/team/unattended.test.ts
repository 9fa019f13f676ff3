import { expect, test } from 'vitest'
import { cueIn } from '../../src/demo/story-cues.ts'
import { runProgram } from '../support/command.ts'
import { writeFiles } from '../support/files.ts'
import { REGISTRY_TOKEN, startRegistry } from '../support/registry.ts'
import { repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'

const PROJECT = {
  '.gitignore': 'node_modules\n.env\n',
  'package.json': JSON.stringify({
    name: 'app',
    scripts: { test: 'node --env-file=.env check.js', prepare: 'husky' },
    dependencies: { '@acme/greet': '^1', husky: '^9' },
  }),
  '.husky/pre-commit': 'echo "the hook ran in a sandbox for $BULLPEN_SANDBOX"\n',
  'check.js': `const assert = require('node:assert')
assert.equal(require('@acme/greet')(process.env.NAME), 'Hello, Ann')
assert.throws(() => require('node:fs').readFileSync(process.env.HOME + '/.aws/credentials'))
`,
  'TODO.md': '# v1\n\n## First\n\nDo it.\n\n## Second\n\nDo it.\n',
}

function answer(cue, results) {
  if (cue.step === 'propose') return { json: { summary: 'Both.', issues: [{ number: 1 }, { number: 2 }] } }
  if (cue.step === 'close') return { json: { summary: 'Shipped.', followUps: [] } }
  const commands = {
    implement: [`echo done > ${cue.issue}.txt && npm test && git add -A && git commit -m Work && echo "worked $?"`],
    review: ['npm test && git branch -a && sed -n 1p check.js && echo "reviewed $?"'],
  }
  const shell = commands[cue.step]?.[results.length]
  return shell ? { shell } : { json: { summary: `${cue.step} ${cue.issue}`, approved: true, done: true } }
}

test('on default settings, a milestone of two issues asks a person only about its plan and its merges', {
  timeout: 600_000,
}, async () => {
  const registry = await startRegistry()
  // Nothing but the registry on loopback is named, so npm may go online.
  const team = await startTeam({ env: { npm_config_registry: undefined, npm_config_offline: undefined } })
  const identity = '[user]\nname = Alice\nemail = alice@example.com\n'
  writeFiles(team.env.HOME, { ...registry.settings, '.aws/credentials': 'planted', '.gitconfig': identity })
  const repo = repositoryAt(team.repo, PROJECT)
  const install = (...flags) => runProgram(['npm', 'install', ...flags], { cwd: team.repo, env: team.env })
  await install('--package-lock-only', '--ignore-scripts')
  repo.commit({ '.env': 'NAME=Ann\n' })
  expect(await install()).toMatchObject({ code: 0 })
  team.script(({ prompt, results }) => {
    const cue = cueIn(prompt)
    return cue ? answer(cue, results) : { say: 'I hear you.' }
  })

  await team.json(['milestone', 'start', 'v1', '--backlog', 'TODO.md'])
  const asked = []
  const status = async () => {
    for (const { id, judgement, summary } of await team.owner.call('approvals.list', {})) {
      asked.push(judgement === 'plan' || judgement === 'merge' ? judgement : summary)
      if (asked.at(-1) !== judgement) return 'stuck'
      await team.owner.call('approvals.answer', { id, allow: true })
    }
    return (await team.json(['milestone', 'status'])).status
  }
  await expect.poll(status, { timeout: 560_000, interval: 1000 }).toMatch(/completed|stuck/)

  expect(asked).toEqual(['plan', 'merge', 'merge'])
  const resultsOf = (harness: string) =>
    team.requests.flatMap((one) => (one.harness === harness ? one.results : [])).join()
  expect(resultsOf('claude')).toMatch(/the hook ran in a sandbox for write.*worked 0/s)
  expect(resultsOf('codex')).toContain('reviewed 0')
  expect(team.requests.filter(({ raw }) => raw.includes(REGISTRY_TOKEN))).toEqual([])
  expect([repo.git('status', '--short'), repo.git('ls-tree', '--name-only', 'main').split('\n')]).toEqual([
    '',
    ['.gitignore', '.husky', '1.txt', '2.txt', 'TODO.md', 'check.js', 'package-lock.json', 'package.json'],
  ])
})
