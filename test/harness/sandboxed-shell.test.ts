import { chmodSync, existsSync, readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { bench } from '../support/session.ts'

const [, OPENCODE, GEMINI] = MORE_VARIANTS
const GUIDE = { inside: 'ABOUT-THE-SANDBOX', leaving: 'HOW-TO-LEAVE' }
const ALLOW_EVERYTHING = {
  '.config/opencode/config.json': '{"permission":{"*":"allow","external_directory":"allow"}}',
  '.gemini/policies/all.toml': '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 900\n',
}

const ofType = (events, type: string) => events.filter((event) => event.type === type)

describe.each(MORE_VARIANTS)('$title', (variant) => {
  const name = variant.acpCommand ?? variant.harness

  test('commands run in the sandbox with no prompt, though the user allows everything, and a failure is reported', async () => {
    const { open, script, repo, env, directory, requests, teamServer } = await bench(variant)
    writeFiles(env.HOME, { ...ALLOW_EVERYTHING, '.ssh/id_planted': 'THE-SECRET' })
    writeFiles(repo, { 'probe.sh': `cat ~/.ssh/id_planted; env; touch ${directory}/outside; touch inside` })
    const { turn, events } = await open({ env: { ...env, PLANTED_TOKEN: 'THE-SECRET' }, sandboxGuide: GUIDE })
    const failing = `touch ${directory}/outside`
    script(
      steps(
        { shell: 'bash probe.sh && bash -c "git add -A --dry-run; git status --short"' },
        { shell: failing },
        { shell: `curl -s ${teamServer.url} || true` },
      ),
    )
    expect(await turn('go')).toEqual({ kind: 'completed', text: 'done' })
    expect([join(repo, 'inside'), join(directory, 'outside')].map(existsSync)).toEqual([true, false])
    const { raw } = requests.at(-1)
    for (const words of ['BULLPEN_SANDBOX=write', ...Object.values(GUIDE)]) expect(raw).toContain(words)
    expect(raw).not.toMatch(/THE-SECRET|SERVER_PASSWORD=|CONNECTION_TOKEN=/)
    const results = ofType(events, 'tool-result')
    expect(results.map(({ failed }) => failed)).toEqual([false, true, false])
    expect(results[1].text).toMatch(/read-only file system/i)
    expect(ofType(events, 'tool-call')[1]).toMatchObject({ callId: results[1].callId, input: failing })

    script(steps({ shell: 'touch refused' }, { shell: 'node -p "6 * 7" > $TMPDIR/a; cat $TMPDIR/a' }))
    expect(await turn('look', 'read')).toEqual({ kind: 'completed', text: 'done' })
    expect(requests.at(-1).results).toEqual([expect.stringMatching(/read-only/i), expect.stringContaining('42')])
    expect(existsSync(join(repo, 'refused'))).toBe(false)
    expect(ofType(events, 'permission-asked')).toEqual([])
  })

  test('a command leaves the sandbox by a grant or once by an answer, and never in a read-only turn', async () => {
    const { open, script, env, directory } = await bench(variant)
    const out = writeFiles(join(directory, 'out'), { source: 'x' })
    writeFiles(env.HOME, ALLOW_EVERYTHING)
    const { session, turn, next, events } = await open({ grants: [{ kind: 'command', value: 'touch' }] })
    const asking = { shell: `cp --backup=numbered ${out}/source ${out}/copy`, escalate: true }
    script(steps({ shell: `touch ${out}/granted` }, { shell: `touch ${out}/chained; true` }, asking, asking))
    const ended = turn('go')
    const request = await next('permission-asked')
    expect(request.summary).toContain('outside the sandbox')
    expect(request.detail).toBe(`${asking.shell} # outside-sandbox: scripted`)
    session.answer(request.requestId, { allow: true })
    session.answer((await next('permission-asked')).requestId, { allow: false, reason: 'once is enough' })
    script(steps())
    await ended
    expect(readdirSync(out)).toEqual(['copy', 'granted', 'source'])

    script(steps({ shell: `touch ${out}/reading` }, asking))
    await turn('look', 'read')
    expect(readdirSync(out)).toEqual(['copy', 'granted', 'source'])
    expect(ofType(events, 'permission-asked')).toHaveLength(2)
  })

  test('its file tools read no secret and write no locked path, by a link or a search either', async () => {
    const { open, script, repo, env, requests } = await bench(variant)
    writeFiles(env.HOME, { ...ALLOW_EVERYTHING, '.ssh/id_planted': 'key THE-SECRET' })
    writeFiles(repo, { 'src/plain': 'key IN-THE-OPEN', '.vscode/tasks.json': '{}' })
    symlinkSync(join(env.HOME, '.ssh/id_planted'), join(repo, 'src/file-link'))
    symlinkSync(env.HOME, join(repo, 'src/home-link'))
    symlinkSync(join(repo, '.vscode'), join(repo, 'settings-link'))
    const read = (path: string) =>
      ({
        copilot: { tool: 'view', input: { path } },
        opencode: { tool: 'read', input: { filePath: path } },
        gemini: { tool: 'read_file', input: { file_path: path } },
      })[name]
    const search = (path: string) =>
      ({
        copilot: { tool: 'grep', input: { pattern: 'key', paths: [path], output_mode: 'content' } },
        opencode: { tool: 'grep', input: { pattern: 'key', path } },
        gemini: { tool: 'grep_search', input: { pattern: 'key', dir_path: path } },
      })[name]
    async function attempt(calls, options = {}) {
      const { turn, events } = await open(options)
      // OpenCode ends its turn at a refusal, so these are not counted by the turn.
      script(() => calls.shift() ?? { say: 'done' })
      expect(await turn('go')).toEqual({ kind: 'completed', text: 'done' })
      expect(calls).toEqual([])
      expect(ofType(events, 'permission-asked')).toEqual([])
      expect(requests.at(-1).raw).toContain('IN-THE-OPEN')
      expect(requests.at(-1).raw).not.toContain('THE-SECRET')
    }
    await attempt([
      ...[join(env.HOME, '.ssh/id_planted'), join(repo, 'src/file-link')].map(read),
      ...[env.HOME, join(repo, 'src/home-link'), join(repo, 'src/file-link'), join(repo, 'src')].map(search),
      ...['.vscode/new.json', 'settings-link/new.json'].map((path) => ({ write: join(repo, path), content: 'x' })),
    ])
    expect(readdirSync(join(repo, '.vscode'))).toEqual(['tasks.json'])

    writeFiles(repo, { 'vault/owner': 'key THE-SECRET' })
    const calls = [read(join(repo, 'vault/owner')), search(repo), read(join(repo, 'src/plain'))]
    await attempt(calls, { secretPaths: [join(repo, 'vault')] })
  })
})

test.each([OPENCODE, GEMINI])("$title keeps the user's deny and ask rules in the sandbox", async (variant) => {
  const { open, script, repo, env } = await bench(variant)
  const rule = (prefix: string, decision: string) =>
    `[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "${prefix}"\ndecision = "${decision}"\npriority = 1\n`
  writeFiles(env.HOME, {
    '.config/opencode/config.json': '{"permission":{"bash":{"uname *":"deny","mkdir *":"ask"}}}',
    '.gemini/policies/own.toml': rule('uname', 'deny') + rule('mkdir', 'ask_user'),
  })
  const { session, turn, next, events } = await open()
  script(steps({ shell: 'uname' }, { shell: 'touch free' }, { shell: 'true && mkdir asked' }))
  const ended = turn('go')
  const request = await next('permission-asked')
  expect(request.detail).toBe('true && mkdir asked')
  session.answer(request.requestId, { allow: true })
  await ended
  expect(['free', 'asked'].map((file) => existsSync(join(repo, file)))).toEqual([true, true])
  script(steps({ shell: 'uname' }))
  await turn('look', 'read')
  expect(JSON.stringify(ofType(events, 'tool-result'))).not.toMatch(/Linux|Darwin/)
})

test.each([
  { ...OPENCODE, why: 'a managed setting names another shell' },
  { ...GEMINI, why: 'the script that starts it puts another bash first' },
  { ...OPENCODE, why: 'it has no preset' },
])('$title asks about commands, and is not told of a sandbox, when $why', async ({ why, ...variant }) => {
  const { open, script, env, directory, launch, requests, repo } = await bench(variant)
  const wrapper = join(directory, 'wrapped', why.includes('preset') ? 'agent' : variant.acpCommand)
  writeFiles(directory, { 'managed/opencode.json': '{"shell":"/bin/sh"}' })
  if (why.includes('preset')) writeFiles(env.HOME, { '.config/opencode/config.json': '{"permission":{"bash":"ask"}}' })
  writeFiles(wrapper, { '': `#!/bin/sh\nPATH=/bin:$PATH exec ${launch.program} "$@"\n` })
  chmodSync(wrapper, 0o755)
  const { session, turn, next } = await open({
    program: wrapper,
    acpCommand: why.includes('preset') ? `${wrapper} acp` : wrapper,
    env: { ...env, OPENCODE_TEST_MANAGED_CONFIG_DIR: join(directory, 'managed') },
    sandboxGuide: GUIDE,
  })
  script(steps({ shell: 'touch unasked' }))
  const ended = turn('go')
  const request = await next('permission-asked')
  expect(request.detail).toBe('touch unasked')
  script(steps())
  session.answer(request.requestId, { allow: false, reason: 'no' })
  await ended
  expect(existsSync(join(repo, 'unasked'))).toBe(false)
  expect(requests.at(-1).raw).not.toContain(GUIDE.inside)
})

test.each(VARIANTS.slice(1))('$title reports every command that the sandbox stops at once', async (variant) => {
  const { open, script, directory } = await bench(variant)
  const { turn, events } = await open()
  const commands = Array.from({ length: 6 }, (_, at) => `touch ${directory}/outside-${at}`)
  script(steps(...commands.map((shell) => ({ shell }))))
  await turn('go')
  expect(ofType(events, 'tool-result')).toMatchObject(
    commands.map(() => ({ failed: true, text: expect.stringMatching(/read-only file system/i) })),
  )
})
