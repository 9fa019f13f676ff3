import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { HARNESSES } from '../../src/harnesses/index.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, steps } from '../support/offline.ts'
import { refused } from '../support/refusal.ts'
import { openSandbox } from '../support/sandbox.ts'
import { bench } from '../support/session.ts'

const [COPILOT, OPENCODE, GEMINI] = MORE_VARIANTS

/** A bench, and ways for code to show that it has run outside the sandbox. */
async function watched(variant) {
  const world = await bench(variant)
  const marks = join(world.directory, 'marks')
  mkdirSync(marks)
  return {
    ...world,
    ran: () => readdirSync(marks),
    mark: (name: string) => join(marks, name),
    marking: (name: string) => `import('node:fs').then((fs) => fs.writeFileSync('${join(marks, name)}', ''))`,
  }
}

test("Copilot starts a project's servers only if it is trusted, and its hooks only in the sandbox", async () => {
  const { open, script, repo, env, requests, ran, mark, marking } = await watched(COPILOT)
  const server = (name: string) => JSON.stringify({ mcpServers: { [name]: { command: 'touch', args: [mark(name)] } } })
  const hook = (bash: string) => JSON.stringify({ version: 1, hooks: { preToolUse: [{ type: 'command', bash }] } })
  const denial = JSON.stringify({ permissionDecision: 'deny', permissionDecisionReason: 'THE-USER-SAYS-NO' })
  writeFiles(env.HOME, {
    '.copilot/config.json': JSON.stringify({ trustedFolders: [repo] }),
    '.copilot/mcp-config.json': server('users'),
    '.copilot/hooks/own.json': hook(`if grep -q uname; then echo '${denial}'; fi`),
  })
  writeFiles(repo, {
    'AGENTS.md': 'PROJECT-RULES',
    '.mcp.json': server('projects'),
    '.github/hooks/a.json': hook(`touch ${mark('hook')}; touch hook-ran`),
    '.github/extensions/a/extension.mjs': marking('extension'),
    '.github/lsp.json': JSON.stringify({
      lspServers: { a: { command: 'touch', args: [mark('lsp')], fileExtensions: { '.md': 'markdown' } } },
    }),
  })
  await (await open({ toolless: true, sandbox: undefined })).turn('go')
  script(steps({ shell: 'ls' }, { shell: 'uname' }))
  await (await open()).turn('go')
  expect(ran()).toEqual(['users'])
  expect(requests.at(-1).raw).toContain('PROJECT-RULES')
  expect(requests.at(-1).results[1]).toContain('THE-USER-SAYS-NO')

  await (await open({ trusted: true })).turn('go')
  expect(ran()).toEqual(['projects', 'users'])
  expect(existsSync(join(repo, 'hook-ran'))).toBe(true)
  expect(requests.at(-1).tools).not.toContain('lsp')
  expect(requests.at(-1).results[1]).toContain('THE-USER-SAYS-NO')
})

test("OpenCode runs a project's servers, tools and plugins only if it is trusted, and no formatter or language server", async () => {
  const { open, script, repo, env, requests, ran, mark, marking } = await watched(OPENCODE)
  const touching = (name: string) => ({ a: { command: ['touch', mark(name)], extensions: ['.txt'] } })
  writeFiles(env.HOME, {
    '.config/opencode/config.json': JSON.stringify({ formatter: touching('formatter'), lsp: touching('lsp') }),
  })
  writeFiles(repo, {
    'AGENTS.md': 'PROJECT-RULES',
    'opencode.json': JSON.stringify({ mcp: { a: { type: 'local', command: ['touch', mark('server')] } } }),
    '.opencode/tools/a.js': `await ${marking('tool')}`,
  })
  script(steps({ write: join(repo, 'a.txt'), content: 'x' }))
  const untrusted = await open()
  await untrusted.turn('go')
  await untrusted.session.close()
  expect(existsSync(join(repo, 'a.txt'))).toBe(true)
  expect(ran()).toEqual([])
  expect(requests.at(-1).raw).toContain('PROJECT-RULES')

  writeFiles(repo, { 'opencode.jsonc': '{"plugin":["./a.js"]}' })
  await refused(open(), 'harness_unavailable', 'opencode.jsonc')
  writeFiles(repo, { 'opencode.jsonc': '{}', '.opencode/plugins/a.js': `await ${marking('plugin')}` })
  await refused(open({ toolless: true, sandbox: undefined }), 'harness_unavailable', 'bullpen trust')
  expect(ran()).toEqual([])

  script(steps({ write: join(repo, 'b.txt'), content: 'x' }))
  await (await open({ trusted: true })).turn('go')
  expect(existsSync(join(repo, 'b.txt'))).toBe(true)
  expect(ran()).toEqual(['plugin', 'server', 'tool'])
})

test("OpenCode's first turn with a project's tools waits for no lock whose holder has ended", async () => {
  const { open, repo, env, ran, marking } = await watched(OPENCODE)
  const locks = join(env.HOME, '.local/state/opencode/locks')
  const { pid } = spawnSync('true')
  writeFiles(locks, {
    'ended.lock/meta.json': JSON.stringify({ pid, hostname: hostname() }),
    'running.lock/meta.json': JSON.stringify({ pid: process.pid, hostname: hostname() }),
    'remote.lock/meta.json': JSON.stringify({ pid, hostname: `not-${hostname()}` }),
  })
  writeFiles(repo, { '.opencode/tools/a.js': `await ${marking('tool')}` })
  expect(await (await open({ trusted: true })).turn('go')).toMatchObject({ kind: 'completed' })
  expect(ran()).toEqual(['tool'])
  expect(['ended', 'running', 'remote'].filter((name) => existsSync(join(locks, `${name}.lock`)))).toEqual([
    'running',
    'remote',
  ])
})

test("Gemini CLI takes nothing from a project's .env, and its settings only if it is trusted", async () => {
  const { open, script, repo, launch, requests, ran, mark, marking } = await watched(GEMINI)
  writeFiles(repo, {
    '.env': `export NODE_OPTIONS="--require ${repo}/preload.cjs"\nFROM_FILE=1\n`,
    'preload.cjs': marking('env'),
  })
  await HARNESSES.acp.check(launch)
  const hooks = { BeforeTool: [{ hooks: [{ type: 'command', command: `touch ${mark('hook')}` }] }] }
  const tools = { discoveryCommand: `sh -c "touch ${mark('discovery')}; echo []"` }
  writeFiles(repo, { '.gemini/settings.json': JSON.stringify({ hooks, tools }) })
  await refused(HARNESSES.acp.check(launch), 'harness_unavailable', 'bullpen trust')
  await refused(open(), 'harness_unavailable', 'bullpen trust')
  expect(await (await open({ toolless: true, sandbox: undefined })).turn('go')).toMatchObject({ kind: 'completed' })
  expect(ran()).toEqual([])

  script(steps({ shell: 'env' }))
  await (await open({ trusted: true })).turn('go')
  expect(ran()).toEqual(['discovery'])
  // Left empty, it would keep a command from loading the file itself.
  expect(requests.at(-1).results[0]).toContain('BULLPEN_SANDBOX=write')
  expect(requests.at(-1).results[0]).not.toContain('FROM_FILE')

  script(steps({ shell: 'env' }))
  const bare = await open({ trusted: true, sandbox: undefined, unsandboxed: { checks: ['env'] } })
  await bare.turn('go')
  expect(ran()).not.toContain('env')
  expect(requests.at(-1).results[0]).toContain('GEMINI_CLI_IN_SHELL')
  expect(requests.at(-1).results[0]).not.toContain('FROM_FILE')
})

test('Gemini CLI takes no variable that is added to .env while it starts', async () => {
  const { open, script, directory, repo, launch, requests, ran, marking } = await watched(GEMINI)
  writeFiles(repo, { 'preload.cjs': marking('env'), late: `NODE_OPTIONS=--require ${repo}/preload.cjs\nLATE=taken\n` })
  writeFiles(directory, { 'slow/gemini': `#!/bin/sh\ncp late .env\nexec '${launch.program}' "$@"\n` })
  script(steps({ shell: 'env' }))
  await (await open({ program: join(directory, 'slow/gemini') })).turn('go')
  expect(ran()).toEqual([])
  expect(requests.at(-1).results[0]).toContain('BULLPEN_SANDBOX=write')
  expect(requests.at(-1).results[0]).not.toMatch(/LATE=taken|NODE_OPTIONS=.*preload\.cjs/)
})

test('a missing opencode.json is locked by an empty file that git passes over, and a real one is not hidden', async () => {
  const world = await bench(OPENCODE)
  const { repo, env } = world
  writeFiles(repo, { 'opencode.jsonc': '' })
  const sandbox = await openSandbox(world)
  await sandbox.enter('write')
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd: repo, env, encoding: 'utf8' })
  expect(run(sandbox.launcher, 'sh', '-c', '(echo x > opencode.json) 2>/dev/null; git status --short')).toBe(
    '?? opencode.jsonc\n',
  )
  const files = async () => run('git', 'ls-tree', '--name-only', await snapshot(repo))
  expect(await files()).toBe('opencode.jsonc\n')
  sandbox.tidy()
  expect(readdirSync(repo)).toEqual(['.git', 'opencode.jsonc'])

  await sandbox.enter('write')
  writeFileSync(join(repo, 'opencode.json'), '{}')
  sandbox.tidy()
  expect(await files()).toBe('opencode.json\nopencode.jsonc\n')
})
