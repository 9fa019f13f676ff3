import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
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
  server.on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    server.emit('connection', socket)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { taken, url: `http://127.0.0.1:${server.address().port}` }
}

test('behind a proxy, agents reach the hub directly, and a webhook goes through it', async () => {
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
