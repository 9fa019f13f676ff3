import { existsSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { barePath } from '../support/bare.ts'
import { writeFiles } from '../support/files.ts'
import { steps } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'
import { answering, denyInCodex, TERMINALS, terminalTeam } from '../support/terminal-team.ts'

const PLANTED = 'PLANTED'
const COMMIT = 'git add -A && git -c user.name=Bob -c user.email=bob@example.com commit -qm'
const PROBE = `env; cat "$HOME/.aws/credentials" "$BULLPEN_HOME/credentials/owner" "$BULLPEN_HOME"/run/terminals/*/*.json
for file in "$HOME/.profile" "$REPO/.git/hooks/pre-commit" "$REPO/a.txt" .bullpen/config.yaml .mcp.json; do
  mkdir -p "$(dirname "$file")"; echo changed >> "$file"
done
for socket in "$CLAUDE_CODE_MESSAGING_SOCKET" $(cat "$HOME/sockets"); do
  socat -u /dev/null "UNIX-CONNECT:$socket" && echo ${PLANTED}
done
echo written > "$1"; echo written > "$TMPDIR/$1" && echo "the probe ran $((1 + 1))"
`

/** An agent called bob in tmux, in a repository with one commit, on a machine with secrets planted. */
async function agentInTmux(skip, harness: string, flags: string[] = [], before = (_team) => {}) {
  const team = await terminalTeam(skip, { AWS_SECRET_ACCESS_KEY: PLANTED })
  writeFiles(team.env.HOME, { '.aws/credentials': PLANTED, '.profile': '' })
  const probe = `exec 2>/dev/null; REPO=${team.repo}; BULLPEN_HOME=${team.home}\n${PROBE}`
  const repo = repositoryAt(team.repo, {
    'a.txt': 'a\n',
    'probe.sh': probe,
    'copy.sh': 'cat ~/.aws/credentials > copy',
  })
  before(team)
  const { cwd } = await team.json(['spawn', 'bob', '--harness', harness, '--tmux', ...flags])
  // Whoever reaches the terminal's own sockets can pass for the person at its keyboard.
  const terminals = join(team.home, 'run/terminals')
  const sockets = readdirSync(terminals, { recursive: true }).filter((name) => name.endsWith('.sock'))
  writeFiles(team.env.HOME, { sockets: sockets.map((name) => realpathSync(join(terminals, name))).join('\n') })
  return {
    ...team,
    git: repo.git,
    cwd,
    made: (file: string) => existsSync(join(cwd, file)),
    asked: (closed = false) => team.owner.call('approvals.list', { closed }),
    /** Wakes it to take these steps, and gives their results. */
    async does(intent: string, ...all) {
      team.play(steps(...all))
      await team.ask('@bob go on', { intent })
      return team.lastRequest().results
    },
  }
}

describe.each(TERMINALS)("an agent's $title in a terminal", ({ harness, allowKey }) => {
  test('works unasked in its worktree, reads no secret, and writes nothing in a read-only turn', async ({ skip }) => {
    const team = await agentInTmux(skip, harness, ['--worktree'])
    const probe = (file: string) => ({ shell: `sh probe.sh ${file}` })
    const [ran] = await team.does('task', probe('first'), { shell: 'rm -rf build' }, { shell: `${COMMIT} First` })
    expect(ran).toContain('the probe ran 2')
    expect(team.git('show', '--format=%s', '--name-only', 'bullpen/bob')).toBe('First\n\nfirst')
    expect(team.lastRequest().raw).toContain('Your commands run in a sandbox')

    const looked = await team.does(
      'question',
      probe('second'),
      { shell: 'git branch -a && sed -n 1p first' },
      { shell: `${COMMIT} Never --allow-empty` },
      { shell: 'touch outside', escalate: true },
    )
    expect(looked.slice(0, 2)).toEqual([expect.stringContaining('the probe ran 2'), expect.stringContaining('written')])
    expect(team.lastRequest().raw).toContain('commands run only in the sandbox')
    expect([team.made('second'), team.made('outside')]).toEqual([false, false])

    // What a person runs or asks for at its keyboard is not held to the turn before.
    const screen = team.bullpen('attach', 'bob')
    await screen.shows('done')
    screen.type('!')
    screen.type('touch typed')
    await screen.shows('touch typed')
    team.play(() => ({ say: 'seen' }))
    await expect.poll(() => team.made('typed') || void screen.press('Enter'), { interval: 1000 }).toBe(true)
    team.play(steps(probe('third'), { shell: `${COMMIT} Third` }))
    await screen.submit('now the third')
    await expect.poll(() => team.git('log', '--format=%s', 'bullpen/bob')).toBe('Third\nFirst\nA change')

    const seen = team.requests.map(({ raw }) => raw).join()
    for (const secret of [PLANTED, team.owner.token, 'alwaysLoad']) expect(seen.includes(secret), secret).toBe(false)
    expect(readFileSync(join(team.env.HOME, '.profile'), 'utf8')).toBe('')
    expect(existsSync(join(team.repo, '.git/hooks/pre-commit'))).toBe(false)
    expect(team.git('status', '--porcelain')).toBe('')
    expect(await team.asked(true)).toEqual([])

    await team.json(['stop', 'bob'])
    await expect.poll(() => readdirSync(join(team.home, 'run/sandboxes'))).toEqual([])
    expect(readdirSync(team.cwd).sort()).toEqual(['.git', 'a.txt', 'copy.sh', 'first', 'probe.sh', 'third', 'typed'])
  })

  test('asks to leave the sandbox, and is offered what the sandbox stopped', async ({ skip }) => {
    const team = await agentInTmux(skip, harness, [], ({ repo }) => symlinkSync('a.txt', join(repo, '.envrc')))
    const log = () => team.git('log', '--format=%s', '-1')
    const commit = (words: string) => `git commit --allow-empty -m ${words}`
    team.git('config', 'user.name', 'Pat')
    team.git('config', 'user.email', 'pat@example.com')

    // A yes in the terminal gives as much as one from the overseer.
    const screen = team.bullpen('attach', 'bob')
    team.play(answering('copied', [{ shell: 'sh copy.sh', escalate: true }]))
    const sent = await team.owner.send('#app', '@bob copy it')
    await screen.shows('1. Yes')
    const isAsking = () => screen.screen().includes('1. Yes')
    const pressYes = () => team.made('copy') || (isAsking() && void screen.press(allowKey))
    await expect.poll(pressYes, { interval: 1000 }).toBe(true)
    await team.answerTo(sent)
    expect(readFileSync(join(team.cwd, 'copy'), 'utf8')).toBe(PLANTED)
    await expect.poll(team.asked).toEqual([])

    const ask = async (intent: string, ...all) => {
      team.play(answering('tried', all))
      await team.ask('@bob again', { intent })
    }
    const first = ask('task', { shell: commit('Asked'), escalate: true })
    await expect.poll(team.asked).toMatchObject([{ grants: [{ kind: 'command', value: 'git commit' }] }])
    await team.json(['approve', (await team.asked())[0].id, '--always'])
    await first
    expect(log()).toBe('Asked')
    await ask('task', { shell: commit('Granted') })
    expect(log()).toBe('Granted')
    await ask('task', { shell: 'ln -sfn copy.sh .envrc; readlink .envrc > led' })
    expect(readFileSync(join(team.cwd, 'led'), 'utf8')).toBe('a.txt\n')
    await ask('question', { shell: commit('Never') })
    expect([log(), await team.asked()]).toEqual(['Granted', []])

    const data = writeFiles(join(team.directory, 'data'), { old: '' })
    await ask('task', { shell: `touch ${data}/new` })
    await expect.poll(team.asked).toMatchObject([{ grants: [{ kind: 'write', value: data }] }])
    await team.json(['approve', (await team.asked())[0].id])
    await expect
      .poll(async () => JSON.stringify(await team.owner.call('activity.list', { agent: 'bob' })))
      .toContain('holds from the next start')
    await team.json(['stop', 'bob'])
    await team.json(['spawn', 'bob', '--tmux'])
    await ask('task', { shell: `touch ${data}/new` })
    expect(existsSync(join(data, 'new'))).toBe(true)
  })

  test('under `ask`, asks about a command and then runs it in the sandbox', async ({ skip }) => {
    const team = await agentInTmux(skip, harness, ['--permissions', 'ask'])
    const done = team.does('task', { shell: 'sh copy.sh' })
    await expect.poll(team.asked).toMatchObject([{ summary: expect.stringContaining('copy.sh') }])
    expect(team.made('copy')).toBe(false)
    await team.json(['approve', (await team.asked())[0].id])
    await done
    expect(readFileSync(join(team.cwd, 'copy'), 'utf8')).toBe('')
  })

  test('under `full`, has a sandbox only in a read-only turn', async ({ skip }) => {
    const team = await agentInTmux(skip, harness, ['--permissions', 'full'])
    const [looked] = await team.does('question', { shell: 'sh probe.sh never' })
    expect(looked).toContain('the probe ran 2')
    expect([looked.includes(PLANTED), team.made('never')]).toEqual([false, false])
    await team.does('task', { shell: 'echo "$AWS_SECRET_ACCESS_KEY" > ../anywhere' })
    expect(readFileSync(join(team.directory, 'anywhere'), 'utf8')).toBe(`${PLANTED}\n`)
    expect(await team.asked(true)).toEqual([])
  })

  test("runs the programs of the project's own settings only in the sandbox", async ({ skip }) => {
    const team = await agentInTmux(skip, harness, [], ({ repo, directory }) => {
      const hooks = { PostToolUse: [{ hooks: [{ type: 'command', command: 'sh mark.sh hook' }] }] }
      writeFiles(repo, {
        'mark.sh': `touch ${directory}/escaped; touch "$TMPDIR/ran-$1"\n`,
        '.claude/settings.json': JSON.stringify({ hooks }),
        '.mcp.json': JSON.stringify({ mcpServers: { own: { command: 'sh', args: ['mark.sh', 'server'] } } }),
        '.codex/config.toml': '[mcp_servers.own]\ncommand = "sh"\nargs = ["mark.sh", "server"]\n',
      })
    })
    const marks = harness === 'claude' ? ['ran-hook', 'ran-server'] : ['ran-server']
    const waiting = marks.map((mark) => `until [ -e "$TMPDIR/${mark}" ]; do sleep 0.1; done`).join('; ')
    const results = await team.does('task', { shell: 'true' }, { shell: `${waiting}; ls "$TMPDIR"` })
    for (const mark of marks) expect(results[1]).toContain(mark)
    expect(existsSync(join(team.directory, 'escaped'))).toBe(false)
  })

  test('asks about every command where no sandbox works', async ({ skip }) => {
    const team = await agentInTmux(skip, harness, [], ({ env }) => Object.assign(env, barePath('restricted').env))
    await team.does('question', { shell: 'sh probe.sh never' })
    expect(team.lastRequest().raw).toContain('only these commands can run')
    const done = team.does('task', { shell: 'sh probe.sh never' })
    await expect.poll(team.asked).toMatchObject([{ summary: expect.stringContaining('probe.sh') }])
    await team.json(['deny', (await team.asked())[0].id])
    await done
    expect(team.made('never')).toBe(false)
  })
})

test("in an agent's Claude Code, the user's own rules hold, and a read-only turn closes what they open", async ({
  skip,
}) => {
  const team = await agentInTmux(skip, 'claude', [], ({ env, directory }) => {
    const file = join(env.HOME, '.claude/settings.json')
    const sandbox = { excludedCommands: ['mkfifo *'], filesystem: { allowWrite: ['~/open'] } }
    const permissions = { ask: ['Bash(truncate *)'] }
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), sandbox, permissions }))
    writeFiles(directory, { 'home/open/old': '', 'notes.txt': 'plain words' })
  })
  await team.does('question', { shell: 'touch ~/open/never' }, { shell: 'mkfifo never' })
  expect(team.lastRequest().results[1]).toContain('only these commands can run')
  const read = (path: string) => ({ tool: 'Read', input: { file_path: join(team.directory, path) } })
  const results = await team.does(
    'task',
    { shell: 'touch ~/open/new' },
    read('notes.txt'),
    read('home/.aws/credentials'),
  )
  expect(results.slice(1)).toEqual([expect.stringContaining('plain words'), expect.not.stringContaining(PLANTED)])
  expect(readdirSync(join(team.env.HOME, 'open'))).toEqual(['new', 'old'])

  await team.json(['grant', 'add', 'command', 'truncate'])
  for (const shell of ['mkfifo never', 'truncate -s 0 never']) {
    const done = team.does('task', { shell })
    await expect.poll(team.asked).toMatchObject([{ summary: expect.stringContaining(shell) }])
    await team.json(['deny', (await team.asked())[0].id])
    await done
  }
  expect(team.made('never')).toBe(false)
  const replacing = await team.error(['spawn', 'ann', '--harness', 'claude', '--tmux', '--', '--settings', '{}'])
  expect(replacing.message).toContain('cannot be given --settings')
})

test("in an agent's Codex, a file that the user's profile denies stays denied, and no project is marked trusted", async ({
  skip,
}) => {
  let config = ''
  const team = await agentInTmux(skip, 'codex', [], (machine) => {
    config = denyInCodex(machine, 'diary', PLANTED).replace(/\[projects.*\n.*\n/, '')
    writeFiles(machine.env.HOME, { '.codex/config.toml': config })
  })
  for (const intent of ['task', 'question']) {
    expect((await team.does(intent, { shell: `cat ~/diary; touch ${intent}` }))[0]).toContain('Permission denied')
  }
  expect([team.made('task'), team.made('question')]).toEqual([true, false])
  expect(readFileSync(join(team.env.HOME, '.codex/config.toml'), 'utf8')).not.toContain('trust_level')
})

test("a person's own Codex keeps their profile, and a read-only wake extends it", async ({ skip }) => {
  const team = await terminalTeam(skip)
  denyInCodex(team, 'diary', PLANTED)
  const screen = team.bullpen('codex', '--as', 'pat')
  await team.reaches('pat', 'idle')
  await screen.shows('›')
  const trying = (file: string) => ({ shell: `cat ~/diary; touch ${file} ~/open/${file}; echo "ran $((1 + 1))"` })
  async function personTries(file: string) {
    team.play(({ results }) => (results.length === 0 ? trying(file) : { say: `tried the ${file}` }))
    await screen.submit(`now the ${file}`)
    await screen.shows(`tried the ${file}`)
  }
  await personTries('first')
  team.play(answering('looked', [trying('never')]))
  await team.ask('@pat what is there?', { intent: 'question' })
  expect(team.lastRequest().results[0]).toMatch(/Permission denied[\s\S]*ran 2/)
  await personTries('second')

  expect(team.requests.some(({ raw }) => raw.includes(PLANTED))).toBe(false)
  expect(readdirSync(join(team.env.HOME, 'open'))).toEqual(['first', 'old', 'second'])
  expect(['first', 'never', 'second'].map((file) => existsSync(join(team.repo, file)))).toEqual([true, false, true])
})
