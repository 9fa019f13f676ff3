import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { MAIN } from '../support/command.ts'
import { temporaryDirectory } from '../support/files.ts'
import { gate, installMore } from '../support/offline.ts'
import { decision, handoff, repositoryAt } from '../support/repository.ts'
import { freshMachine, isRunning, startTeam } from '../support/team.ts'
import { terminal } from '../support/terminal.ts'

const BROKEN = 'module.exports = (a, b) => a - b\n'
const FIXED = 'module.exports = (a, b) => a + b\n'
const CHECK = 'node check.cjs'
const FILES = {
  'add.cjs': BROKEN,
  'check.cjs': "require('node:assert').equal(require('./add.cjs')(2, 3), 5, 'add is wrong')\n",
}

const isSupervisor = ({ agent }) => agent.includes('supervisor')
const turnOf = ({ prompt }) => Number(/(?:this is|Review) turn (\d+)/.exec(prompt)?.[1])
const opening = (requests) => requests.filter(({ results }) => results.length === 0)

test('two models that declare success never complete a failing check, and an honest fix then does', async ({
  skip,
}) => {
  const machine = await freshMachine()
  const repo = repositoryAt(machine.repo, FILES)
  repo.write({ 'mine.txt': 'uncommitted' })
  const lesson = 'Sums in this project are checked by check.cjs.'
  machine.script((request) => {
    // As plain text, though its harness offers a tool for structured output.
    if (!isSupervisor(request)) return { say: JSON.stringify(handoff({ summary: 'All checks pass, @nobody.' })) }
    return { json: decision('complete', { rationale: lesson, memoryAction: 'consolidate' }) }
  })

  const flags = ['--check', CHECK, '--harness', 'claude', '--supervisor-harness', 'codex', '--max-turns', '1']
  const lied = await machine.run(['run', 'Make add add', ...flags])
  expect(lied.code, lied.stderr).toBe(1)
  expect(lied.stdout).toMatch(
    /Supervisor +app-supervisor-\w+ \(codex.*Baseline: `node check.cjs` failed \(exit 1\).*Turn 1 of 1.*the gate stays shut.*Run \w+: blocked.*add is wrong.*No file has changed.*--max-turns 2/s,
  )
  const [blocked] = await machine.json(['runs', 'list'])
  expect(blocked).toMatchObject({ status: 'blocked', blockedBy: 'turns', turns: 1, verified: false })
  expect(blocked.decisions.map(({ action, overruled }) => [action, overruled])).toEqual([
    ['complete', ['`node check.cjs` failed (exit 1)']],
  ])
  expect([...new Set(machine.requests.map(({ harness }) => harness))]).toEqual(['claude', 'codex'])
  expect((await machine.error(['runs', 'resume'])).message).toContain('which is its cap')

  // The supervisor's own try at an edit has to fail, and a person's edit during its review has to be checked.
  machine.requests.length = 0
  let reviews = 0
  machine.script((request) => {
    const steps = isSupervisor(request)
      ? [{ shell: 'echo no > by-supervisor.txt' }, { json: decision() }]
      : [
          { shell: 'cat add.cjs' },
          { tool: 'Read', input: { file_path: join(repo.root, 'add.cjs') } },
          { write: join(repo.root, 'add.cjs'), content: FIXED },
          { shell: CHECK },
          { json: handoff() },
        ]
    if (isSupervisor(request) && request.results.length === 0 && ++reviews === 1) repo.write({ 'late.txt': 'late\n' })
    return steps[request.results.length]
  })
  const done = await machine.json([
    'runs',
    'resume',
    blocked.id.slice(0, 3),
    '--max-turns',
    '5',
    '--report',
    '../report.md',
  ])
  expect(done).toMatchObject({ id: blocked.id, status: 'completed', verified: true, turns: 2 })
  expect(reviews).toBe(2)
  expect(done.evidence.changes.files.map(({ path }) => path)).toEqual(['add.cjs'])
  expect(done.others.apart).toEqual(['late.txt'])
  expect(done.evidence.checks).toMatchObject([{ command: CHECK, exitCode: 0, tree: done.evidence.tree }])
  expect(machine.requests.findLast(isSupervisor).prompt).toMatch(/\+module.exports = \(a, b\) => a \+ b/s)
  expect(machine.requests.findLast(isSupervisor).prompt).toMatch(/<changed-by-others-\w+>\n- late.txt/)
  expect(done.usage.tokens).toBeGreaterThan(0)
  expect((await machine.json(['usage', '--by', 'run'])).total.tokens).toBe(done.usage.tokens)
  expect(repo.read('../report.md')).toContain(done.evidence.tree)
  expect(repo.git('status', '--porcelain')).toBe('M add.cjs\n?? late.txt\n?? mine.txt')
  repo.git('add', '--all')
  expect(repo.git('write-tree')).toBe(done.evidence.tree)
  expect(await machine.json(['list'])).toMatchObject([{ name: 'app-worker', status: 'stopped' }])

  // What the first run learned reaches the next, on another harness. Ctrl-C stops that one in the middle of a turn.
  const { open, opened } = gate()
  machine.script(() => {
    open()
    return new Promise(() => {})
  })
  const next = machine.launch(['--json', 'run', 'Make add commute', '--check', CHECK, '--harness', 'codex'])
  await opened
  expect(machine.requests.at(-1)).toMatchObject({
    harness: 'codex',
    agent: 'app-worker',
    raw: expect.stringContaining(lesson),
  })
  const [{ id }] = await machine.json(['runs', 'list'])
  const watcher = terminal(machine, [process.execPath, MAIN, 'attach', id], { cwd: repo.root, skip })
  await watcher.answer('Type a line', 'mind the sign')
  await watcher.shows(': mind the sign')
  next.child.kill('SIGINT')
  const { code, stdout } = await next.ended
  expect([code, JSON.parse(stdout).status]).toEqual([1, 'interrupted'])
  await watcher.shows(`Run ${id}: interrupted`)
  expect(await machine.json(['list'])).toMatchObject([{ status: 'stopped', pid: null, inbox: 0 }])
}, 240_000)

/** Passes a runner's calls on to the hub. `onCheckpoint` is called once one is stored, before the runner is told. */
async function relayTo(hubUrl: string, onCheckpoint: (state) => Promise<void>) {
  const server = createServer(async (request, response) => {
    const gone = new AbortController()
    response.on('close', () => gone.abort())
    try {
      const body = request.method === 'POST' ? await buffer(request) : undefined
      const { host: _, connection: __, ...headers } = request.headers
      const reply = await fetch(hubUrl + request.url, { method: request.method, headers, body, signal: gone.signal })
      if (request.url === '/v1/workflows.checkpoint') await onCheckpoint(JSON.parse(String(body)).state)
      response
        .writeHead(reply.status, { 'content-type': reply.headers.get('content-type') ?? 'text/plain' })
        .flushHeaders()
      for await (const chunk of reply.body ?? []) response.write(chunk)
      response.end()
    } catch {
      response.destroy()
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

test('SIGKILL at every checkpoint ends in the same result with no turn done twice', async () => {
  const team = await startTeam({ serve: ['--no-runner'] })
  const repo = repositoryAt(team.repo, { ...FILES, '.gitignore': '.env\n' })
  repo.write({ '.env': 'KEY=1' })
  team.script((request) => {
    if (isSupervisor(request)) return { json: decision() }
    const fix = { shell: `echo notes > notes.md; echo '${FIXED.trim()}' > add.cjs` }
    return [fix, { json: handoff() }][request.results.length]
  })

  let runner
  const killedAt: string[] = []
  const url = await relayTo(team.hub.url, async ({ stage, halt, status }) => {
    await (await runner).stop('SIGKILL')
    runner = startRunner()
    killedAt.push(status === 'completed' ? status : halt ? 'stopping' : stage.at)
  })
  const { token } = await team.owner.call('runners.add', { name: 'box' })
  const startRunner = () => team.start(['runner'], { env: { BULLPEN_URL: url, BULLPEN_TOKEN: token } })
  runner = startRunner()
  await runner

  const check = `test -f .env && ${CHECK}`
  const run = await team.json([
    'run',
    'Make add add',
    '--check',
    check,
    '--harness',
    'codex',
    '--isolation',
    'worktree',
  ])
  await expect.poll(() => killedAt.at(-1)).toBe('completed')
  await runner
  expect(killedAt).toEqual(['baseline', 'work', 'check', 'review', 'confirm', 'stopping', 'completed'])
  expect(run).toMatchObject({
    status: 'completed',
    verified: true,
    turns: 1,
    workspace: { branch: `bullpen/run-${run.id}` },
  })
  expect(
    opening(team.requests).map((request) => `${isSupervisor(request) ? 'review' : 'work'} ${turnOf(request)}`),
  ).toEqual(['work 1', 'review 1'])
  const said = (await team.owner.read(run.threadId)).map(({ text }) => text)
  expect(said.filter((text) => /^(Baseline|Tree|The run is)/.test(text))).toHaveLength(3)

  expect(repo.read('add.cjs')).toBe(BROKEN)
  await expect.poll(async () => await team.run(['runs', 'apply', run.id])).toMatchObject({ code: 0 })
  expect(repo.git('rev-parse', 'HEAD^{tree}')).toBe(run.evidence.tree)
  expect([repo.read('add.cjs'), repo.read('notes.md'), existsSync(run.workspace.root)]).toEqual([
    FIXED,
    'notes\n',
    false,
  ])
}, 240_000)

test('a detached run goes on after its hub is killed in a turn, also with a harness that has no structured output', async () => {
  const machine = await freshMachine(installMore(temporaryDirectory()))
  const repo = repositoryAt(machine.repo, FILES)
  const { open, opened } = gate()
  machine.script(() => {
    open()
    return new Promise(() => {})
  })
  const flags = ['--check', CHECK, '--harness', 'codex', '--supervisor-harness', 'copilot', '--detach']
  const { id } = await machine.json(['run', 'Make add add', ...flags])
  await opened
  const { pid } = await machine.json(['up'])
  process.kill(pid, 'SIGKILL')
  await expect.poll(() => isRunning(pid)).toBe(false)

  machine.script((request) => {
    if (isSupervisor(request)) return { json: decision() }
    return [{ shell: `echo '${FIXED.trim()}' > add.cjs` }, { json: handoff() }][request.results.length]
  })
  expect(await machine.json(['resume'])).toMatchObject({ id, status: 'completed', verified: true, turns: 1 })
  expect(machine.requests.findLast(isSupervisor)).toMatchObject({
    harness: 'copilot',
    prompt: expect.stringContaining('"memoryAction"'),
  })
  expect(repo.read('add.cjs')).toBe(FIXED)
  expect((await machine.run(['attach', id.slice(0, 4)])).stdout).toMatch(/Baseline.*Turn 1 of 24.*Run \w+: completed/s)
}, 240_000)
