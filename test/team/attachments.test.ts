import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { PNG, TOKEN, temporaryDirectory, writeFiles } from '../support/files.ts'
import { installMore, MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'

test('a picture reaches each harness as a picture, and another file as a path that its sandbox can read', {
  timeout: 600_000,
}, async () => {
  const team = await startTeam({ env: { ...installMore(temporaryDirectory()), BULLPEN_HOST_CALL_SECONDS: '120' } })
  const files = writeFiles(temporaryDirectory(), { 'shot.png': PNG, 'crash log.txt': 'it broke at dawn\n' })
  // Some harnesses put a label for the picture after the briefing, so the briefing is not the last prompt.
  const pathIn = (history) => /"[^"]*crash log.txt"/.exec(history.map(({ text }) => text).join('\n'))?.[0]
  team.script(({ history, results }) =>
    results.length === 0 ? { shell: `cat ${pathIn(history)}` } : { say: results[0] },
  )
  for (const variant of [...VARIANTS.slice(0, 2), ...MORE_VARIANTS]) {
    const { acpCommand, harness } = { acpCommand: undefined, ...variant }
    const name = acpCommand ?? harness
    await team.owner.call('agents.spawn', { name, harness, acpCommand, cwd: team.repo })
    const sent = await team.json([
      'send',
      `@${name}`,
      'what is wrong?',
      '--attach',
      join(files, 'shot.png'),
      '--attach',
      join(files, 'crash log.txt'),
    ])
    expect.soft((await team.answerTo(sent, `@${name}`)).text, name).toContain('it broke at dawn')
    expect.soft(team.requests.findLast(({ agent }) => agent === name).raw.includes('iVBORw0KGgo'), name).toBe(true)
    await team.owner.call('agents.stop', { name })
  }
})

test('an agent attaches a file of its workspace, and none that is outside it or holds a secret', async () => {
  const team = await startTeam()
  const outside = join(writeFiles(temporaryDirectory(), { planted: 'not for agents' }), 'planted')
  repositoryAt(team.repo, { 'report.txt': 'all good\n' }).write({ '.env': `GITHUB_TOKEN=${TOKEN}\n` })
  symlinkSync(outside, join(team.repo, 'link'))
  const attach = (path: string) => ({ hub: 'send', input: { to: '#app', text: 'here', attach: [path] } })
  team.script(steps(...[outside, 'link', '.env', 'report.txt'].map(attach)))
  await team.spawn('bob', { harness: 'claude' })
  await team.ask('@bob send it')
  const { results } = team.requests.at(-1)
  expect(results.slice(0, 3).map((text) => /outside your workspace|seems to hold|may not read/.test(text))).toEqual([
    true,
    true,
    true,
  ])

  const withFiles = (await team.owner.read('#app')).filter(({ attachments }) => attachments.length > 0)
  expect(withFiles).toHaveLength(1)
  const [saved] = await team.json(['message', 'save', withFiles[0].id], { cwd: temporaryDirectory() })
  expect(readFileSync(saved, 'utf8')).toBe('all good\n')
  expect(await team.error(['send', '#app', 'x', '--attach', 'missing.png'])).toMatchObject({
    message: expect.stringContaining('missing.png'),
  })
})

test("an agent cannot find another's files, is not given one that holds someone else's secret, and deleting removes them", async () => {
  const team = await startTeam()
  const files = writeFiles(temporaryDirectory(), { 'private.txt': 'between us', 'keys.txt': `token ${TOKEN}` })
  for (const name of ['ann', 'bob']) await team.spawn(name, { harness: 'claude' })
  team.script(steps())
  const sent = await team.json(['send', '@ann', 'look', '--attach', join(files, 'private.txt')])
  await team.answerTo(sent, '@ann')
  const [, path] = /"([^"]*private.txt)"/.exec(team.requests.at(-1).prompt)
  onTestFinished(() => chmodSync(join(team.home, 'run', 'files'), 0o700))

  await team.json(['send', '#app', 'for the record', '--attach', join(files, 'keys.txt')])
  team.script(
    steps({
      shell: `chmod 700 ${team.home}/run/files; grep -rs 'between u[s]' ${team.home}/run/files ${team.home}/credentials; echo looked`,
    }),
  )
  await team.ask('@bob look around')
  expect(team.requests.at(-1).results[0]).toContain('looked')
  expect(team.requests.at(-1).raw).not.toContain('between us')
  expect(team.requests.at(-1).prompt).toContain('was not addressed to you')

  await team.json(['message', 'delete', sent.id])
  await expect.poll(() => existsSync(path)).toBe(false)
})
