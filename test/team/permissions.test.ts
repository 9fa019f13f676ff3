import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { MAIN } from '../support/command.ts'
import { writeFiles } from '../support/files.ts'
import { texts } from '../support/hub.ts'
import { steps, VARIANTS } from '../support/offline.ts'
import { isRunning, startTeam } from '../support/team.ts'

const [CLAUDE, CODEX] = VARIANTS
const RISKY = { shell: `node -e "fs.writeFileSync('made', '')"`, escalate: true }

describe.each([CLAUDE, CODEX])('$title', (variant) => {
  async function asking() {
    const team = await startTeam()
    const { pid } = await team.spawn('bob', variant)
    team.script(() => {
      team.script(() => ({ say: 'done' }))
      return RISKY
    })
    const sent = await team.owner.send('#app', '@bob go')
    await expect.poll(() => team.owner.call('approvals.list', {})).toHaveLength(1)
    const [approval] = await team.json(['approvals'])
    return { ...team, pid, sent, approval, made: () => existsSync(join(team.repo, 'made')) }
  }

  test('a permission request waits in sight until the owner approves it', async () => {
    const { approval, json, sent, answerTo, made } = await asking()
    expect(approval).toMatchObject({ agent: 'bob', summary: expect.stringContaining('writeFileSync') })
    expect(await json(['list'])).toMatchObject([{ status: 'waiting', detail: `approval ${approval.id}` }])
    expect(made()).toBe(false)
    await json(['approve', approval.id])
    await answerTo(sent)
    expect([made(), await json(['approvals'])]).toEqual([true, []])
  })

  test('a denial reaches the model with its reason', async () => {
    const { approval, json, sent, answerTo, made, requests, owner } = await asking()
    await json(['deny', approval.id, 'use', 'the', 'script'])
    await answerTo(sent)
    expect(requests.at(-1).raw).toContain('denied that request: use the script')
    expect([made(), texts(await owner.read('#app'))]).toEqual([false, ['@bob go', 'done']])
  })

  test('stopping an agent that waits ends it and cancels the request', async () => {
    const { approval, json, error, pid } = await asking()
    await json(['stop', 'bob'])
    expect(await isRunning(pid)).toBe(false)
    expect((await error(['approve', approval.id])).message).toContain('already cancelled')
  })

  test("the project's checks never prompt", async () => {
    const { repo, spawn, script, ask, requests } = await startTeam()
    writeFiles(repo, { 'package.json': '{"scripts":{"test":"echo checks-ran > result; cat result"}}' })
    await spawn('bob', variant)
    script(steps({ shell: 'npm test' }))
    await ask('@bob test it')
    expect(requests.at(-1).results[0]).toContain('checks-ran')
    expect(existsSync(join(repo, 'result'))).toBe(true)
  })

  test("it gets the runner's environment and its own, with no credential, and cannot act as the owner", async () => {
    const withheld = {
      BULLPEN_TOKEN: 'leak-1',
      GH_TOKEN: 'leak-2',
      GITHUB_TOKEN: 'leak-3',
      CLAUDE_CODE_SSE_PORT: 'leak-4',
      CODEX_THREAD_ID: 'leak-5',
    }
    const team = await startTeam({ env: { FROM_RUNNER: 'inherited' } })
    await team.hub.stop()
    await team.start(['serve', '--port', new URL(team.hub.url).port], { env: { ...withheld, CLAUDECODE: '1' } })
    const { warnings } = await team.spawn(
      'bob',
      variant,
      '--permissions',
      'full',
      '-e',
      'OWN=a=b',
      '-e',
      'GH_TOKEN=leak-6',
    )
    expect(warnings).toEqual([expect.stringContaining('GH_TOKEN')])
    team.script(steps({ shell: 'env' }, { shell: `node ${MAIN} member add intruder` }))
    await team.ask('@bob go')

    const [variables, attempt] = team.requests.at(-1).results
    for (const line of ['FROM_RUNNER=inherited', 'OWN=a=b', 'BULLPEN_SESSION=']) expect(variables).toContain(line)
    expect(attempt).toContain('commands do not act as the owner')
    expect(team.requests.at(-1).raw).not.toMatch(/leak-\d|bp_[\w-]{40}/)
    expect(execFileSync('ps', ['-A', '-ww', '-o', 'args'], { encoding: 'utf8' })).not.toMatch(/bp_[\w-]{40}/)
    expect(JSON.stringify(await team.json(['list']))).not.toContain('a=b')
  })
})

test('a denial that Claude Code makes silently is reported where the work was asked', async () => {
  const { spawn, script, ask, owner } = await startTeam()
  await spawn('bob', CLAUDE, '--permission-mode', 'dontAsk')
  script(steps(RISKY))
  await ask('@bob go')
  expect((await owner.read('#app'))[1]).toMatchObject({
    kind: 'notice',
    text: expect.stringMatching(/^bob's harness refused Bash: node -e/),
  })
})

test("Claude Code's file tools are kept from the credentials and the settings, even with full permissions", async () => {
  const { spawn, script, ask, home, repo, requests } = await startTeam()
  await spawn('bob', CLAUDE, '--permissions', 'full')
  const [credential, settings] = [join(home, 'credentials', 'owner'), join(repo, '.bullpen', 'config.local.yaml')]
  script(steps({ tool: 'Read', input: { file_path: credential } }, { write: settings, content: 'permissions: full' }))
  await ask('@bob go')
  expect(requests.at(-1).results).toEqual([expect.stringContaining('denied'), expect.stringContaining('denied')])
  expect(requests.at(-1).raw).not.toContain(readFileSync(credential, 'utf8').trim())
  expect(existsSync(settings)).toBe(false)
})

test("a project's looser permissions take effect only after trust", async () => {
  const { spawn, repo, json } = await startTeam()
  writeFiles(repo, { '.bullpen/config.yaml': 'permissions: full' })
  expect(await spawn('bob', CODEX)).toMatchObject({
    permissions: 'edits',
    warnings: [expect.stringContaining('bullpen trust')],
  })
  await json(['trust'])
  expect(await spawn('cat', CODEX)).toMatchObject({
    permissions: 'full',
    warnings: [expect.stringContaining('shares the checkout')],
  })
})
