import { once } from 'node:events'
import { createServer, request as send } from 'node:http'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { BUILD, BUILD_HEADER } from '../../src/protocol/core/version.ts'
import { VARIANTS } from '../support/offline.ts'
import { freshMachine, startTeam } from '../support/team.ts'

/** A hub, and a runner's machine that reaches it through a relay which makes either side seem of another build. */
async function teamWithRelay() {
  const team = await startTeam({ serve: ['--no-runner'], env: { BULLPEN_LEASE_SECONDS: '3' } })
  const seeming = { hub: BUILD, runner: BUILD }
  const called: string[] = []
  const relay = createServer((request, response) => {
    const { host: _, [BUILD_HEADER]: __, ...rest } = request.headers
    const headers = { ...rest, ...(seeming.runner && { [BUILD_HEADER]: seeming.runner }) }
    called.push(request.url)
    const onward = send(team.hub.url + request.url, { method: request.method, headers }, async (reply) => {
      if (request.url === '/v1/hub.info' && reply.statusCode === 200)
        return response.end(JSON.stringify({ ...(await json(reply)), build: seeming.hub }))
      response.writeHead(reply.statusCode, reply.headers).flushHeaders()
      reply.pipe(response)
    })
    request.pipe(onward).on('error', () => response.destroy())
    response.on('close', () => onward.destroy())
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void relay.close().closeAllConnections())
  const { token } = await team.owner.call('runners.add', { name: 'far' })
  const far = await freshMachine({ BULLPEN_URL: `http://127.0.0.1:${relay.address().port}`, BULLPEN_TOKEN: token })
  return { team, far, seeming, called }
}

test('a runner refuses a hub of another build before it registers, and says which to upgrade', async () => {
  const { far, seeming, called } = await teamWithRelay()
  seeming.hub = undefined
  expect(await far.error(['runner'])).toMatchObject({
    exit: 1,
    message: `The hub is version 0.1.0, older than this runner or terminal session (${BUILD}).`,
    hint: expect.stringContaining('bullpen restart'),
  })
  seeming.hub = '99.0.0+1'
  expect(await far.error(['runner'])).toMatchObject({
    message: expect.stringContaining('99.0.0+1, newer'),
    hint: expect.stringContaining('Upgrade this installation'),
  })
  expect(called).not.toContain('/v1/hosts.register')
})

test('a runner whose hub is upgraded under it exits, and its messages wait for its own upgrade', async () => {
  const { team, far, seeming } = await teamWithRelay()
  far.script(() => ({ say: 'done' }))
  const runner = await far.start(['runner'])
  await team.spawn('bob', VARIANTS[0], '--on', 'far', '--cwd', far.repo)

  seeming.runner = undefined
  const sent = await team.owner.send('#app', '@bob hello')
  expect(await runner.exited).toEqual([1, null])
  await expect
    .poll(runner.log)
    .toContain(`The hub is version ${BUILD}, newer than this runner or terminal session (0.1.0).`)

  seeming.runner = BUILD
  await far.start(['runner'])
  expect(await team.answerTo(sent)).toMatchObject({ text: 'done' })
})
