import { join } from 'node:path'
import { expect, test } from 'vitest'
import { CHECKOUT, temporaryDirectory } from '../support/files.ts'
import { installMore, MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { isRunning, startTeam } from '../support/team.ts'

const PLAIN = `node '${join(CHECKOUT, 'test', 'support', 'plain-acp-agent.mjs')}' "two words"`

test('all five harnesses answer in one channel, each under its own identity', { timeout: 300_000 }, async () => {
  const team = await startTeam({ env: { ...installMore(temporaryDirectory()), BULLPEN_HOST_CALL_SECONDS: '120' } })
  const names = []
  // Through the API, which saves starting the command for each. Two at a time keep two cores busy.
  const waiting = [...MORE_VARIANTS, ...VARIANTS.slice(0, 2)].values()
  const spawnRest = async () => {
    for (const variant of waiting) {
      const { acpCommand, harness } = { acpCommand: undefined, ...variant }
      const name = acpCommand ?? harness
      names.push(name)
      await team.owner.call('agents.spawn', { name, harness, acpCommand, cwd: team.repo })
    }
  }
  await Promise.all([spawnRest(), spawnRest()])
  // `harness` is the wire dialect that the request came in, and `agent` is who the harness was told that it is.
  team.script((request) =>
    steps(
      { hub: 'send', input: { to: '#app', text: `tool of ${request.harness}` } },
      { say: `answer of ${request.harness} as ${request.agent}` },
    )(request),
  )
  const sent = await team.owner.send('#app', `${names.map((name) => `@${name}`).join(' ')} who are you?`)
  for (const name of names)
    await team.awaitMessage('#app', ({ author, replyTo }) => author === name && replyTo === sent.id)

  const said = (await team.owner.read('#app')).filter(({ author }) => names.includes(author))
  expect(said.map(({ author, text }) => `${author}: ${text}`).sort()).toEqual(
    names.flatMap((name) => [`${name}: answer of ${name} as ${name}`, `${name}: tool of ${name}`]).sort(),
  )
  expect(await team.owner.call('approvals.list', {})).toEqual([])

  // None of them outlives a killed hub past the next start.
  const pids = (await team.owner.call('agents.list', {})).map(({ pid }) => pid)
  expect(await Promise.all(pids.map(isRunning))).toEqual(names.map(() => true))
  await team.hub.stop('SIGKILL')
  await team.restart()
  await expect.poll(() => Promise.all(pids.map(isRunning))).toEqual(names.map(() => false))
  const areBack = async () =>
    (await team.owner.call('agents.list', {})).map(
      ({ pid, status }) => status === 'idle' && pid !== null && !pids.includes(pid),
    )
  await expect.poll(areBack, { timeout: 150_000 }).toEqual(names.map(() => true))
})

test('any command that speaks ACP can join, with the team tools over stdio if need be', async () => {
  const { spawn, ask, owner, awaitMessage } = await startTeam()
  await spawn('bob', { harness: 'acp' }, '--acp-command', PLAIN, '--permissions', 'ask')
  expect(await ask('@bob greet us')).toMatchObject({ author: 'bob', text: 'I was given two words' })
  expect(await owner.read('#app')).toContainEqual(expect.objectContaining({ author: 'bob', text: 'hello' }))

  await owner.send('#app', '@bob edit something', { intent: 'question' })
  await awaitMessage('#app', ({ text }) => text.includes('changed files in a read-only turn without asking'))
})

test('a harness that is missing or misnamed says what to do, and leaves no member behind', async () => {
  const { owner, repo } = await startTeam()
  const acp = (acpCommand: string, more = {}) => ({ harness: 'acp', acpCommand, ...more })
  const cases: [object, RegExp][] = [
    [{ harness: 'copilot' }, /needs its SDK.*npm install -g @github\/copilot-sdk/],
    [{ harness: 'acp' }, /No ACP agent was named.*opencode, gemini, cline, kiro/],
    [acp('gemini', { harness: 'codex' }), /--harness acp/],
    [acp('gemini'), /Gemini CLI was not found.*npm install -g @google\/gemini-cli/],
    [acp('no-such-agent --acp'), /no program "no-such-agent"/],
    [acp(`sh -c 'echo out of order >&2; exit 3'`), /exited with code 3: out of order/],
    [acp(PLAIN, { model: 'large' }), /no model "large"/],
    [acp(PLAIN, { permissionMode: 'plan' }), /no mode "plan"/],
  ]
  for (const [spec, words] of cases) {
    const { message, hint } = await owner
      .call('agents.spawn', { name: 'bob', cwd: repo, ...spec })
      .catch((error) => error)
    expect(`${message} ${hint}`).toMatch(words)
  }
  expect(await owner.call('agents.list', {})).toEqual([])
})
