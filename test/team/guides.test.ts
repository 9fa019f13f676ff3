import { expect, onTestFinished, test } from 'vitest'
import { cueIn } from '../../src/demo/story-cues.ts'
import { runProgram } from '../support/command.ts'
import { writeFiles } from '../support/files.ts'
import { blocksOf, commandsOf, GUIDES } from '../support/manual.ts'
import { steps } from '../support/offline.ts'
import { invitationIn, readerAt, startsWith } from '../support/reader.ts'
import { startRegistry } from '../support/registry.ts'
import { repositoryAt } from '../support/repository.ts'
import { freshMachine } from '../support/team.ts'

// Each guide's shell lines are typed in order on a fresh machine, and have to bring about what the guide promises.

const [FIRST_HOUR, OVERNIGHT, SHARED_HUB] = GUIDES
const PATIENCE = { timeout: 240_000, interval: 250 }
const IDENTITY = { '.gitconfig': '[user]\nname = Alice\nemail = alice@example.com\n' }

/**
 * Types a guide's lines, and gives what each printed. `before` has what the text around a line takes for granted, by how the line
 * starts, and may give options for its shell. A line such as "# On the laptop" goes to another of the `readers`.
 */
async function follow(page: string, readers, before) {
  const lines = commandsOf(page)
  expect(Object.keys(before).filter((start) => !lines.some((line) => line.startsWith(start)))).toEqual([])
  const printed: [line: string, stdout: string][] = []
  let reader = readers.here
  for (const line of lines) {
    if (line.startsWith('# On the ')) {
      reader = readers[line.slice('# On the '.length)]
      continue
    }
    const options = await before[Object.keys(before).find(startsWith(line))]?.(printed.at(-1)?.[1])
    if (line.endsWith('# stays in the foreground')) {
      const { child, ended } = reader.launch(`exec ${line}`, options)
      onTestFinished(async () => {
        child.kill()
        await ended
      })
      continue
    }
    const { code, stdout, stderr } = await reader.type(line, options)
    expect(code, `${line}\n${stdout}${stderr}`).toBe(0)
    printed.push([line, stdout])
  }
  return (start: string) => printed.findLast(([line]) => line.startsWith(start))[1]
}

/** The owner's client, once the guide has started the hub. */
const ownerOf = async (machine) => machine.owner((await machine.json(['whoami'])).url)

function untilReady(owner, count: number) {
  const states = async () => (await owner.call('changes.list', {})).map(({ state }) => state)
  return expect.poll(states, PATIENCE).toEqual(Array(count).fill('ready'))
}

test('the first hour ends with a reviewed change on the base branch', { timeout: 600_000 }, async () => {
  const welcome = (name: string) => `module.exports = (name) => require('@acme/greet')(${name})\n`
  const registry = await startRegistry()
  // Nothing but the registry on loopback is named, so npm may go online.
  const machine = await freshMachine({ npm_config_registry: undefined, npm_config_offline: undefined })
  writeFiles(machine.env.HOME, { ...registry.settings, ...IDENTITY })
  const repo = repositoryAt(machine.repo, {
    '.gitignore': 'node_modules\n.env\n',
    '.env': 'VISITOR=Ann\n',
    '.husky/commit-msg': `printf '\\nHook: passed\\n' >> "$1"\n`,
    'package.json': JSON.stringify({
      name: 'app',
      scripts: { test: 'node --env-file=.env check.js', prepare: 'husky' },
      dependencies: { '@acme/greet': '^1', husky: '^9' },
    }),
    'welcome.js': welcome('name'),
    'check.js': "require('node:assert').equal(require('./welcome.js')(process.env.VISITOR), 'Hello, Ann')\n",
  })
  expect(await runProgram(['npm', 'install'], { cwd: repo.root, env: machine.env })).toMatchObject({ code: 0 })
  repo.git('add', 'package-lock.json')
  repo.git('-c', 'core.hooksPath=/dev/null', 'commit', '--message', 'Lock the dependencies')
  machine.script((request) => {
    const name = request.prompt.includes('stranger') ? 'name.trim() || `stranger`' : 'name.trim()'
    const shell = `cat > welcome.js <<'END'\n${welcome(name)}END\nnpm test`
    return steps({ shell }, { hub: 'team', input: { action: 'offer', text: 'Trim the name' } })(request)
  })

  const printedBy = await follow(
    FIRST_HOUR,
    { here: readerAt(machine, repo.root) },
    {
      'bullpen changes  ': async () => untilReady(await ownerOf(machine), 1),
      'bullpen land': () => void expect(repo.read('welcome.js')).toBe(welcome('name')),
    },
  )

  expect(printedBy('bullpen changes show')).toContain('npm test')
  expect(printedBy('bullpen diff ann --new')).toContain(`-${welcome('name.trim()')}`)
  expect(repo.read('welcome.js')).toBe(welcome('name.trim() || `stranger`'))
  expect(repo.git('log', '-1', '--format=%an: %B', '--name-only', 'main')).toMatch(
    /^Alice: Trim the name\s+Hook: passed\s+welcome\.js$/,
  )
  expect(repo.git('status', '--short')).toBe('')
  expect(await machine.json(['approvals', '--closed'])).toEqual([])
})

test('a backlog that is left overnight waits for its person, and is then merged', { timeout: 600_000 }, async () => {
  const machine = await freshMachine({ BULLPEN_LOCAL_POLL_SECONDS: '0.5' })
  writeFiles(machine.env.HOME, IDENTITY)
  const repo = repositoryAt(machine.repo, {
    'package.json': JSON.stringify({ name: 'app', scripts: { test: 'node --test' } }),
    'BACKLOG.md': blocksOf(OVERNIGHT, 'markdown')[0],
  })
  const evening = repo.git('rev-parse', 'main')
  machine.script(({ prompt, results }) => {
    const { step, issue } = cueIn(prompt) ?? {}
    if (!step) return { say: '[silent]' }
    const issues = [1, 2].map((number) => ({ number, needsPlan: false }))
    if (step === 'propose') return { json: { summary: 'Both at once.', issues } }
    if (step === 'implement' && results.length === 0)
      return { shell: `echo '// ${issue}' > ${['farewell', 'thanks'][issue - 1]}.js` }
    return { json: { summary: 'It does what was asked.', approved: true, done: true } }
  })
  const meanings = new Map()

  const printedBy = await follow(
    OVERNIGHT,
    { here: readerAt(machine, repo.root, meanings) },
    {
      'bullpen milestone start v1 --backlog BACKLOG.md --budget': () => void expect(machine.requests).toEqual([]),
      async 'bullpen approvals'() {
        const { call } = await ownerOf(machine)
        await expect.poll(() => call('approvals.list', {}), PATIENCE).toMatchObject([{ judgement: 'plan' }])
        meanings.set('qf2v', (await call('approvals.list', {}))[0].id)
      },
      async 'bullpen recap'() {
        const { call } = await ownerOf(machine)
        const merges = [{ judgement: 'merge' }, { judgement: 'merge' }]
        await expect.poll(() => call('approvals.list', {}), PATIENCE).toMatchObject(merges)
        expect(repo.git('rev-parse', 'main')).toBe(evening)
        for (const [at, { id }] of (await call('changes.list', {})).entries()) meanings.set(`ch${at + 1}`, id)
      },
    },
  )

  for (const title of ['Add a farewell', 'Add thanks']) {
    expect(printedBy('bullpen milestone start v1 --backlog BACKLOG.md --dry-run')).toContain(title)
    expect(printedBy('bullpen recap')).toContain(title)
  }
  expect(await machine.json(['milestone', 'status'])).toMatchObject({ status: 'completed' })
  expect(repo.git('diff', '--name-only', evening, 'main')).toBe('farewell.js\nthanks.js')
})

test('on a shared hub, an invited person is answered by an agent on a second machine', {
  timeout: 600_000,
}, async () => {
  const [server, laptop, build] = await Promise.all([freshMachine(), freshMachine(), freshMachine()])
  writeFiles(server.home, { 'config.yaml': blocksOf(SHARED_HUB, 'yaml')[0] })
  repositoryAt(build.repo, { 'README.md': 'It sells tea.\n' })
  build.script(({ results }) => (results.length === 0 ? { shell: 'cat README.md' } : { say: results[0] }))
  const meanings = new Map([['/srv/app', build.repo]])
  const at = (machine) => readerAt(machine, machine.env.HOME, meanings)

  const printedBy = await follow(
    SHARED_HUB,
    { server: at(server), laptop: at(laptop), 'build machine': at(build) },
    {
      async 'bullpen login'(printed: string) {
        expect(printed).toContain('bullpen login https://hub.example.com')
        // The proxy is left out. test/web/phone.test.ts has the hub behind Caddy.
        meanings.set('https://hub.example.com', (await server.json(['whoami'])).url)
        return { stdin: invitationIn(printed) }
      },
      async 'bullpen runners'() {
        await expect.poll(() => server.json(['runners']), PATIENCE).toMatchObject([{}, { name: 'build', live: true }])
      },
      async 'bullpen send'() {
        expect(await laptop.error(['spawn', 'bob', '--harness', 'claude'])).toMatchObject({ code: 'forbidden' })
      },
    },
  )

  expect(printedBy('bullpen send')).toContain('It sells tea.')
  expect(await server.json(['read', '#app'])).toMatchObject([{ author: 'dana' }, { author: 'ann' }])
  expect([server.requests, laptop.requests]).toEqual([[], []])
  expect(printedBy('bullpen audit')).toContain('dana')
  expect(await laptop.error(['whoami'])).toMatchObject({ code: 'unauthorized' })
})
