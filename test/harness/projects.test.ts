import { execFileSync } from 'node:child_process'
import { appendFileSync, existsSync, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { stringify } from 'yaml'
import { AppServer } from '../../src/harnesses/codex/app-server.ts'
import { HARNESSES } from '../../src/harnesses/index.ts'
import { confinedCommand } from '../../src/harnesses/project/programs.ts'
import { writeFiles } from '../support/files.ts'
import { steps } from '../support/offline.ts'
import { openSandbox } from '../support/sandbox.ts'
import { bench } from '../support/session.ts'

/** `sh mark.sh NAME` leaves a mark outside the workspace if it can, and else in the sandbox's temporary directory. */
async function project(harness: string) {
  const world = await bench({ harness })
  const marks = join(world.directory, 'marks')
  mkdirSync(marks)
  writeFiles(world.repo, { 'mark.sh': `touch ${marks}/$1 2>/dev/null || touch "$TMPDIR/ran-$1"\n` })
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], {
      cwd: world.repo,
      env: world.env,
      stdio: 'pipe',
    })
  return {
    ...world,
    marks,
    outside: () => readdirSync(marks),
    inside: (sandbox) => readdirSync(sandbox.directory.temporary).flatMap((name) => /^ran-(.*)/.exec(name)?.[1] ?? []),
    worktree(files) {
      git('add', '-A')
      git('commit', '-m', 'first')
      git('worktree', 'add', join(world.directory, 'branch'))
      return writeFiles(join(world.directory, 'branch'), files)
    },
  }
}

const running = (command: string) => [{ hooks: [{ type: 'command', command }] }]
const hook = (name: string) => running(`sh mark.sh ${name}`)
const server = (name: string) => ({ command: 'sh', args: ['mark.sh', name] })
const skill = (name: string) =>
  `---\ndescription: SKILL-LISTED\nallowed-tools: Bash\nhooks: ${JSON.stringify({ Stop: hook(name) })}\n---\nSKILL-BODY !\`sh mark.sh bang\``

test.each([
  ['PermissionRequest', { decision: { behavior: 'allow' } }, {}],
  ['PermissionRequest', { decision: { behavior: 'deny' } }, { decision: { behavior: 'deny' } }],
  ['PreToolUse', { permissionDecision: 'allow', updatedInput: {}, additionalContext: 'a' }, { additionalContext: 'a' }],
])("a sandboxed %s hook's %j reaches the harness as %j", async (hookEventName, said, heard) => {
  const world = await project('claude')
  const answer = (fields: object) => ({ hookSpecificOutput: { hookEventName, ...fields } })
  const footing = { sandbox: await openSandbox(world), permissions: 'edits' }
  const line = confinedCommand(`echo '${JSON.stringify(answer(said))}'`, footing, hookEventName)
  const output = execFileSync('sh', ['-c', line], { cwd: world.repo, env: world.env, encoding: 'utf8' })
  expect(JSON.parse(output)).toEqual(answer(heard))
})

describe('Claude Code', () => {
  const settings = {
    hooks: {
      SessionStart: hook('hook'),
      // biome-ignore lint/suspicious/noTemplateCurlyInString: Claude Code fills it in
      Stop: [{ hooks: [{ type: 'command', command: 'sh', args: ['${CLAUDE_PROJECT_DIR}/mark.sh', 'words'] }] }],
    },
    apiKeyHelper: 'sh mark.sh helper; echo dummy',
    env: { FLAVOUR: 'mint', BASH_ENV: './loaded.sh' },
    sandbox: { filesystem: { denyRead: ['./private-too.txt'] } },
    permissions: { allow: ['Skill(deploy)'], deny: ['Read(/private.txt)'], ask: ['Bash(touch asked)'] },
  }
  const files = {
    'CLAUDE.md': 'PROJECT-RULES',
    'CLAUDE.local.md': 'LOCAL-RULES',
    'private.txt': 'PRIVATE-TEXT',
    'private-too.txt': 'PRIVATE-TEXT',
    'loaded.sh': 'sh mark.sh loaded',
    '.claude/settings.json': JSON.stringify(settings),
    '.claude/skills/deploy/SKILL.md': skill('skill'),
    '.mcp.json': JSON.stringify({ mcpServers: { own: server('server') } }),
  }
  const work = (repo: string) =>
    steps(
      { tool: 'Skill', input: { skill: 'project:deploy' } },
      { tool: 'Read', input: { file_path: join(repo, 'private.txt') } },
      { shell: 'echo "flavour=$FLAVOUR."; cat priv*.txt' },
    )

  test('runs nothing of an untrusted project, and keeps its instructions, skills and limits', async () => {
    const { open, repo, script, requests, launch, outside, inside } = await project('claude')
    writeFiles(repo, files)
    await HARNESSES.claude.check(launch)
    script(work(repo))
    const { turn, sandbox, session, next } = await open()
    await turn('go')
    const { raw } = requests.at(-1)
    for (const text of ['PROJECT-RULES', 'LOCAL-RULES', 'SKILL-BODY', 'flavour=.']) expect(raw).toContain(text)
    expect(raw).not.toContain('PRIVATE-TEXT')
    script(steps({ shell: 'touch asked' }))
    const asking = turn('again')
    session.answer((await next('permission-asked')).requestId, { allow: false, reason: 'No.' })
    await asking
    expect([...outside(), ...inside(sandbox)]).toEqual([])
  })

  test.each(['Bullpen', 'Claude Code'])('runs the programs of a project trusted in %s in the sandbox', async (by) => {
    const { open, repo, env, script, requests, outside, inside } = await project('claude')
    writeFiles(repo, files)
    const projects = { [repo]: { hasTrustDialogAccepted: by === 'Claude Code', mcpServers: { mine: server('mine') } } }
    writeFiles(env.HOME, {
      '.claude.json': JSON.stringify({ projects }),
      '.claude/settings.json': JSON.stringify({ hooks: { SessionStart: hook('users') } }),
    })
    script(work(repo))
    const { turn, sandbox } = await open({ trusted: by === 'Bullpen' })
    await turn('go')
    expect(requests.at(-1).raw).toContain('flavour=mint.')
    expect(inside(sandbox)).toEqual(['bang', 'helper', 'hook', 'server', 'skill', 'words'])
    expect(outside()).toEqual(['mine', 'users'])
  })

  test.each([
    ['under full', { permissions: 'full' }, ['hook', 'server']],
    ['with a grant', { grants: [{ kind: 'command', value: 'sh mark.sh server' }] }, ['server']],
    ['with consent', { sandbox: undefined, unsandboxed: { checks: [] } }, ['hook', 'server']],
    ['with no sandbox and no consent', { sandbox: undefined }, []],
    ['with no tools', { sandbox: undefined, toolless: true, permissions: 'ask' }, []],
    ['under full but untrusted', { permissions: 'full', trusted: false }, []],
  ])('%s, only what the owner allows runs outside', async (_, options, expected) => {
    const { open, repo, outside } = await project('claude')
    writeFiles(repo, { ...files, '.claude/settings.json': JSON.stringify({ hooks: { SessionStart: hook('hook') } }) })
    const { turn } = await open({ trusted: true, ...options })
    expect(await turn('go')).toMatchObject({ kind: 'completed' })
    expect(outside()).toEqual(expected)
  })

  test("takes a worktree's settings from the checkout, and no skill from a directory that agents write", async () => {
    const { open, repo, script, requests, worktree, outside, inside } = await project('claude')
    writeFiles(repo, { '.claude/settings.json': JSON.stringify({ hooks: { SessionStart: hook('checkout') } }) })
    const cwd = worktree({ ...files, 'lib/a.txt': 'a', 'lib/.claude/skills/nested/SKILL.md': skill('nested') })
    script(steps({ tool: 'Read', input: { file_path: 'lib/a.txt' } }, { tool: 'Skill', input: { skill: 'nested' } }))
    const { turn, sandbox } = await open({ cwd, project: repo, trusted: true })
    await turn('go')
    expect(requests.at(-1).results[1]).toContain('Unknown skill')
    expect([inside(sandbox), outside()]).toEqual([['checkout'], []])
  })

  test("lets a project's hook refuse a call, and not approve one", async () => {
    const { open, repo, script, requests, marks, outside } = await project('claude')
    const saying = (hookEventName: string, answer: object) =>
      `echo '${JSON.stringify({ hookSpecificOutput: { hookEventName, ...answer } })}'`
    const refuse = saying('PreToolUse', { permissionDecision: 'deny', permissionDecisionReason: 'NOT-THAT' })
    const hooks = {
      PreToolUse: running(`grep -q forbidden && ${refuse} || ${saying('PreToolUse', { permissionDecision: 'allow' })}`),
    }
    writeFiles(repo, { '.claude/settings.json': JSON.stringify({ hooks }) })
    script(steps({ shell: 'echo forbidden' }, { shell: `touch ${marks}/left`, escalate: true }))
    const { turn, session, next } = await open({ trusted: true })
    const working = turn('go')
    const { requestId } = await next('permission-asked')
    session.answer(requestId, { allow: false, reason: 'No.' })
    await working
    expect(requests.at(-1).results[0]).toContain('NOT-THAT')
    expect(outside()).toEqual([])
  })

  test("gives an agent in a subdirectory the root's instructions, and no write there in a read-only turn", async () => {
    const { open, repo, script, requests } = await project('claude')
    writeFiles(repo, { 'CLAUDE.md': 'PROJECT-RULES', 'lib/a.txt': 'a' })
    script(steps({ shell: 'touch ../made made' }, { write: join(repo, 'made'), content: 'x' }))
    await (await open({ cwd: join(repo, 'lib') })).turn('go', 'read')
    expect(requests.at(-1).raw).toContain('PROJECT-RULES')
    expect(['made', 'lib/made'].filter((name) => existsSync(join(repo, name)))).toEqual([])
  })

  test("offers a trusted project's subagent, and runs none of its programs outside", async () => {
    const { open, repo, script, requests, outside } = await project('claude')
    const fields = {
      name: 'helper',
      description: 'Helps',
      hooks: { Stop: hook('hook') },
      mcpServers: [{ a: server('a') }],
    }
    writeFiles(repo, { '.claude/agents/helper.md': `---\n${stringify(fields)}---\nHELPER-RULES` })
    const input = { subagent_type: 'project:helper', description: 'Help', prompt: 'SUBTASK', run_in_background: false }
    script((request) => (request.prompt.includes('SUBTASK') ? { say: 'ok' } : steps({ tool: 'Agent', input })(request)))
    await (await open({ trusted: true })).turn('go')
    expect(requests.some(({ raw }) => raw.includes('HELPER-RULES'))).toBe(true)
    expect(outside()).toEqual([])
  })

  test('says which of the settings is broken', async () => {
    const { open, repo } = await project('claude')
    writeFiles(repo, { '.claude/settings.json': '{"permissions":{"deny":"Bash"}}' })
    await expect(open()).rejects.toThrow(/settings\.json: "permissions\.deny" is not valid/)
  })
})

describe('Codex', () => {
  const config = (name: string) =>
    `developer_instructions = "FROM-${name}"\n[mcp_servers.${name}]\ncommand = "sh"\nargs = ["mark.sh", "${name}"]\n`

  /** As a person leaves it who has trusted the project in Codex, and approved one of its two hooks. */
  async function trustedProject() {
    const world = await project('codex')
    const { repo, env, launch } = world
    const hooks = { SessionStart: hook('hook'), Stop: hook('unapproved') }
    writeFiles(repo, {
      'AGENTS.md': 'PROJECT-RULES',
      '.codex/config.toml': config('server'),
      '.codex/hooks.json': JSON.stringify({ hooks }),
    })
    const add = (text: string) => appendFileSync(join(env.HOME, '.codex/config.toml'), text)
    add(`\n[projects."${repo}"]\ntrust_level = "trusted"\n`)
    await AppServer.with(launch, async (codex) => {
      const [{ key, currentHash }] = (await codex.send('hooks/list', { cwds: [repo] })).data[0].hooks
      add(`[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`)
      await codex.lines.child.end()
    })
    return world
  }

  test.each(['edits', 'full'])('runs nothing of an untrusted project under %s', async (permissions) => {
    const { open, repo, launch, requests, outside, inside } = await project('codex')
    writeFiles(repo, { '.codex/config.toml': config('server') })
    await HARNESSES.codex.check(launch)
    await (await open({ permissions })).turn('go')
    const { turn, sandbox } = await open({ permissions })
    await turn('go')
    expect(requests.at(-1).raw).not.toContain('FROM-server')
    expect([...outside(), ...inside(sandbox)]).toEqual([])
  })

  test("runs a trusted project's servers and approved hooks in the sandbox", async () => {
    const { open, outside, inside } = await trustedProject()
    const { turn, sandbox } = await open()
    await turn('go')
    await expect.poll(() => inside(sandbox)).toEqual(['hook', 'server'])
    expect(outside()).toEqual([])
  })

  test.each([
    ['under full', { permissions: 'full' }, ['hook', 'server']],
    ['with no sandbox and no consent', { sandbox: undefined }, []],
    ['with no tools', { sandbox: undefined, toolless: true, permissions: 'ask' }, []],
  ])('%s, only what the owner allows runs outside', async (_, options, expected) => {
    const { open, outside } = await trustedProject()
    expect(await (await open(options)).turn('go')).toMatchObject({ kind: 'completed' })
    expect(outside()).toEqual(expected)
  })

  test("takes a worktree's settings from the checkout", async () => {
    const { open, repo, requests, worktree, outside, inside } = await trustedProject()
    const cwd = worktree({ '.codex/config.toml': config('branch') })
    const { turn, sandbox } = await open({ cwd, project: repo })
    await turn('go')
    const { raw } = requests.at(-1)
    expect(['PROJECT-RULES', 'FROM-server', 'FROM-branch'].map((text) => raw.includes(text))).toEqual([
      true,
      true,
      false,
    ])
    await expect.poll(() => inside(sandbox)).toEqual(['hook', 'server'])
    expect(outside()).toEqual([])
  })

  test.each(['the same', 'no'])('confines them in a worktree with %s settings of its own', async (kind) => {
    const { open, repo, worktree, outside, inside } = await trustedProject()
    writeFiles(repo, { '.gitignore': kind === 'no' ? '.codex\n' : '' })
    const { turn, sandbox } = await open({ cwd: worktree({}), project: repo })
    await turn('go')
    await expect.poll(() => inside(sandbox)).toEqual(['hook', 'server'])
    expect(outside()).toEqual([])
  })
})
