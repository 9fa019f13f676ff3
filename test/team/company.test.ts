import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { MAIN } from '../support/command.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { steps, VARIANTS } from '../support/offline.ts'
import { startTeam } from '../support/team.ts'

const [CLAUDE, CODEX] = VARIANTS

/** Takes any request, also one through a tunnel, and passes nothing on. */
async function startSink() {
  const taken: { host?: string; path?: string; body: Buffer }[] = []
  const server = createServer(async (request, response) => {
    taken.push({ host: request.headers.host, path: request.url, body: await buffer(request) })
    response.end()
  })
  const tunnels: string[] = []
  server.on('connect', ({ url }, socket) => {
    tunnels.push(url)
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    server.emit('connection', socket)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { taken, tunnels, url: `http://127.0.0.1:${server.address().port}` }
}

test('behind a proxy, agents reach the hub directly, and webhooks and bridges go through it', async () => {
  const proxy = await startSink()
  const team = await startTeam({ env: { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url, NO_PROXY: 'intranet.test' } })
  await team.json(['webhook', 'add', 'ops', 'http://hooks.example.test/in', '--events', 'agent_complete'])
  team.script(steps({ hub: 'send', input: { to: '#team', text: 'direct' } }))
  for (const variant of [CLAUDE, CODEX]) {
    await team.spawn(variant.harness, variant)
    await team.ask(`@${variant.harness} say so`)
    await team.awaitMessage('#team', ({ author }) => author === variant.harness)
  }
  await expect.poll(() => proxy.taken.map(({ host }) => host)).toEqual(['hooks.example.test', 'hooks.example.test'])
  for (const service of ['slack', 'telegram']) {
    const adding = team.owner.call('bridges.add', {
      service,
      token: 't',
      appToken: 't',
      apiUrl: `https://${service}.example.test/`,
    })
    await expect(adding).rejects.toThrow('could not be reached')
    expect(proxy.tunnels).toContain(`${service}.example.test:443`)
  }
})

test('a message is traced through its turns and tool calls, with no text', async () => {
  const collector = await startSink()
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_BSP_SCHEDULE_DELAY: '50' }
  const team = await startTeam({ env })
  await team.spawn('bob', CLAUDE)
  team.script(steps({ shell: 'echo private-command' }))
  await team.ask('@bob private-words')
  const sent = () => Buffer.concat(collector.taken.flatMap(({ path, body }) => (path === '/v1/traces' ? body : [])))
  await expect
    .poll(() => sent().toString('latin1'))
    .toMatch(/execute_tool Bash[\s\S]*invoke_agent bob[\s\S]*messaging\.message\.id/)
  expect(String(sent())).not.toContain('private-')
  // In the protocol's encoding a span begins with its trace's id of 16 bytes, and then its own of 8.
  const traceIds = [
    ...sent()
      .toString('hex')
      .matchAll(/0a10(.{32})1208/g),
  ].map(([, id]) => id)
  expect([traceIds.length, new Set(traceIds).size]).toEqual([3, 1])
})

test('a hub loads the library of a bridge, a push, a schedule, Linear, traces or prices only once that is used', async () => {
  const directory = temporaryDirectory()
  const noted = JSON.stringify(join(directory, 'loaded'))
  writeFiles(directory, {
    'register.mjs': `import { register } from 'node:module'\nregister('./hooks.mjs', import.meta.url)`,
    'hooks.mjs': `import { appendFileSync } from 'node:fs'
      export const load = (url, context, next) => (appendFileSync(${noted}, url + '\\n'), next(url, context))`,
  })
  const team = await startTeam({ command: [process.execPath, '--import', join(directory, 'register.mjs'), MAIN] })
  const loaded = () => {
    const optional = /(?<=node_modules\/)(@slack|grammy|web-push|croner|@linear|@opentelemetry|@pydantic|undici)\b/g
    return [...new Set(readFileSync(JSON.parse(noted), 'utf8').match(optional))]
  }
  expect(loaded()).toEqual([])
  // By its second firing, every periodic job and gateway has had a round.
  await team.owner.call('schedules.add', { when: '*/2 * * * * *', send: { to: '#team', text: 'tick' } })
  await expect.poll(async () => (await team.owner.call('schedules.list', {}))[0].history.length).toBeGreaterThan(1)
  expect(loaded()).toEqual(['croner'])
})
