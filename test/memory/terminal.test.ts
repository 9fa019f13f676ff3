import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { promptsFrom } from '../../src/runner/machine/prompts.ts'
import { librariesAt } from '../../src/server/libraries.ts'
import { TerminalHost } from '../../src/terminal/host.ts'
import { takeLease } from '../../src/terminal/hub-connection.ts'
import { learningTeam, places } from '../support/learning.ts'

test("a terminal on another machine than the hub's runner writes to the memory that it reads", async () => {
  const team = await learningTeam()
  const { home, repo } = places()
  const connection = {
    ...librariesAt(home),
    client: team.alice.client,
    connect: (token: string) => team.as(token).client,
    settings: team.settings,
    prompts: promptsFrom(home.prompts),
    log: console,
    homeRoot: home.root,
  }
  const taken = await takeLease(connection, { name: 'tom', kind: 'own', spec: { harness: 'claude', cwd: repo } })
  const host = new TerminalHost(connection, taken, { harness: 'claude', routes: [], idle: false })
  onTestFinished(() => host.leave())

  await host.client.call('memory.write', { path: 'project/ci.md', text: 'It takes ten minutes' })
  const memory = join(home.agentHomes, taken.memberId, 'memory')
  expect(readFileSync(join(memory, 'project/ci.md'), 'utf8')).toContain('ten minutes')
  expect(await team.alice.call('memory.status', { agent: 'tom' })).toMatchObject({ directory: memory })
})
