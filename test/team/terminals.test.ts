import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { texts } from '../support/hub.ts'
import { gate, steps } from '../support/offline.ts'
import { answering, failingOnce, TERMINALS, terminalTeam } from '../support/terminal-team.ts'

const risky = (file: string) => ({ shell: `node -e "fs.writeFileSync('${file}', '')"`, escalate: true })

async function ownSession(skip, { harness, args, prompt }, env = {}) {
  const team = await terminalTeam(skip, env)
  const screen = team.bullpen(harness, '--as', 'pat', ...args)
  await team.reaches('pat', 'idle').catch((error) => expect.unreachable(`${error}\n${screen.screen()}`))
  await screen.shows(prompt)
  return { ...team, screen, made: (file: string) => existsSync(join(team.repo, file)) }
}

describe.each(TERMINALS)("a person's own $title", (variant) => {
  test('is woken when idle with its draft intact, and answers only through send', async ({ skip }) => {
    const team = await ownSession(skip, variant, { BULLPEN_RETRY_SECONDS: '1' })
    const { screen, owner, play } = team
    screen.type('my half-typed draft')
    await screen.shows('my half-typed draft')

    play(answering('it is 4'))
    expect(await team.ask('@pat what is 2+2?')).toMatchObject({ author: 'pat', text: 'it is 4' })
    await screen.shows('said in the terminal')
    expect(team.requests.filter(({ raw }) => raw.includes('half-typed'))).toEqual([])
    expect(team.requests.some(({ agent }) => agent === 'pat')).toBe(true)

    play(() => ({ say: 'only for the person' }))
    const unanswered = await owner.send('#app', '@pat and 3+3?')
    await expect.poll(() => team.deliveryOf(unanswered)).toMatchObject({ state: 'acked' })
    expect(texts(await owner.read('#app'))).toEqual(['@pat what is 2+2?', 'it is 4', '@pat and 3+3?'])

    // The person's turn is not recorded, starts the hops afresh, and keeps a mention waiting.
    const thinking = gate()
    play(async ({ results }) => {
      if (results.length === 0) return { hub: 'send', input: { to: '#app', text: 'from my person' } }
      await thinking.opened
      play(answering('now free'))
      return { say: 'private words' }
    })
    await screen.submit(', finished')
    expect(team.lastRequest().raw).toContain('my half-typed draft, finished')
    expect(await team.awaitMessage('#app', ({ text }) => text === 'from my person')).toMatchObject({ hop: 1 })
    const waiting = await owner.send('#app', '@pat are you there?')
    expect(await team.agent('pat')).toMatchObject({ status: 'idle', sessionId: null })
    expect(await team.deliveryOf(waiting)).toMatchObject({ state: 'pending' })
    thinking.open()
    expect((await team.answerTo(waiting)).text).toBe('now free')
    expect(JSON.stringify(await owner.call('activity.list', { agent: 'pat' }))).not.toMatch(/my person|private/)

    // A woken turn that fails is tried again. One that the person interrupts is not.
    const hanging = gate()
    play(
      failingOnce(() => {
        hanging.open()
        return gate().opened
      }),
    )
    const failing = await owner.send('#app', '@pat try this')
    await team.awaitMessage('#app', ({ text }) => text.startsWith("pat's turn failed"))
    await hanging.opened
    await screen.shows('esc to interrupt')
    screen.press('Escape')
    await expect.poll(() => team.deliveryOf(failing)).toMatchObject({ state: 'acked' })

    // Stopping takes it off the team, and leaves the session to the person.
    await team.reaches('pat', 'idle')
    await team.json(['stop', 'pat'])
    play(() => ({ say: 'still at your service' }))
    await screen.submit('hello again')
    await screen.shows('still at your service')
  })

  test("takes an agent's task as a handoff that can change nothing, and keeps its settings", async ({ skip }) => {
    const team = await ownSession(skip, variant)
    const { token } = await team.owner.call('members.create', { name: 'bot' })
    team.play(answering('noted', [{ write: 'by-agent', content: 'x' }]))
    const sent = await team.json(['send', '#app', '@pat write the file'], { env: { BULLPEN_TOKEN: token } })
    await team.answerTo(sent)
    expect(await team.deliveryOf(sent)).toMatchObject({ intent: 'handoff', rights: 'read' })
    expect(team.requests.some(({ raw }) => raw.includes('This is a handoff'))).toBe(true)
    expect([team.made('by-agent'), await team.json(['approvals'])]).toEqual([false, []])

    // A request of a woken turn is answered through the hub.
    team.play(answering('written', [risky('allowed')]))
    const task = await team.owner.send('#app', '@pat go')
    const open = () => team.owner.call('approvals.list', {})
    await expect.poll(open).toMatchObject([{ agent: 'pat', summary: expect.stringContaining('writeFileSync') }])
    await team.screen.shows('writeFileSync')
    await team.json(['approve', (await open())[0].id, 'just this once'])
    await team.answerTo(task)
    expect(team.lastRequest().raw).toContain('allowed that request, and adds: just this once')
    expect(team.made('allowed')).toBe(true)

    // So is one of the person's own turn, with a reason for the model.
    team.play(steps(risky('denied')))
    await team.screen.submit('try the second')
    await expect.poll(open).toHaveLength(1)
    team.play(() => ({ say: 'understood then' }))
    await team.json(['deny', (await open())[0].id, 'use the script'])
    await team.screen.shows('understood then')
    expect(team.requests.some(({ raw }) => raw.includes('denied that request: use the script'))).toBe(true)
    expect(team.made('denied')).toBe(false)

    // An answer in the terminal withdraws the request, while the command still runs.
    team.play(steps({ shell: 'touch local; while [ -e local ]; do sleep 0.1; done', escalate: true }))
    await team.screen.submit('try the third')
    await expect.poll(open).toHaveLength(1)
    await team.screen.shows('Yes')
    await expect
      .poll(() => team.made('local') || void team.screen.press(variant.allowKey), { interval: 1000 })
      .toBe(true)
    await expect.poll(open).toEqual([])
    expect((await team.owner.call('approvals.list', { closed: true })).at(-1).state).toBe('cancelled')
    rmSync(join(team.repo, 'local'))
    for (const file of ['.claude/settings.json', '.codex/config.toml']) {
      expect(readFileSync(join(team.env.HOME, file), 'utf8')).not.toMatch(/hooks|mcp_servers/)
    }
  })
})
