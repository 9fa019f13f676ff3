import { onTestFinished } from 'vitest'
import { WebSocketServer } from 'ws'
import { type Shown, serve } from './stand-in.ts'

const [TOKEN, APP_TOKEN, GROUP] = ['xoxb-bot', 'xapp-socket', 'C500']

/** The Web API and Socket Mode as their documentation describes them. An event that finds no socket is lost. */
export async function startSlack() {
  const shown: Shown[] = []
  const history = [{ channel: GROUP, ts: '1000000000.000001', subtype: 'channel_join', user: 'UBOT', text: '' }]
  const files = new Map<string, { name: string; content?: string }>()
  const events = []
  let count = 0
  const stamp = () => `${Math.floor(Date.now() / 1000) + 1}.${String(++count).padStart(6, '0')}`
  const ok = (more = {}) => Response.json({ ok: true, ...more })
  const no = (error: string) => Response.json({ ok: false, error })
  const send = (type: string, payload) => {
    for (const socket of sockets.clients) socket.send(JSON.stringify({ envelope_id: `e${++count}`, type, payload }))
  }
  const tell = (event) =>
    events.push(['events_api', { event: { type: 'message', ...event } }]) && send(...events.at(-1))
  function shaped(given) {
    const [section, actions] = JSON.parse(given.blocks)
    const buttons = (actions?.elements ?? []).map(({ text, value }) => ({ label: text.text, value }))
    // Plain text in a block pings nobody, whatever it holds.
    return {
      text: section.text.text,
      buttons,
      raw: section.text.type === 'plain_text' ? given.text : JSON.stringify(given),
    }
  }

  async function answer(path: string, request: Request) {
    const method = path.replace('/api/', '')
    if (path.startsWith('/upload/'))
      return new Response(Object.assign(files.get(path.slice(8)), { content: await uploaded(request) }) && 'OK')
    if (request.headers.get('authorization') !== `Bearer ${method === 'apps.connections.open' ? APP_TOKEN : TOKEN}`)
      return no('invalid_auth')
    if (path.startsWith('/files/')) return new Response(files.get(path.slice(7)).content)
    const given = Object.fromEntries(new URLSearchParams(await request.text()))
    const at = shown.findIndex(({ id }) => id === (given.ts ?? given.file))
    const since = history.filter(
      ({ channel, ts }) =>
        channel === given.channel &&
        Number(ts) > Number(given.oldest ?? 0) &&
        Number(ts) < Number(given.latest ?? Infinity),
    )
    if (given.blocks && shaped(given).text.length > 3000) return no('invalid_blocks')
    switch (method) {
      case 'auth.test':
        return ok({ user: 'bullpen', user_id: 'UBOT', bot_id: 'BBOT' })
      case 'apps.connections.open':
        return ok({ url: url.replace('http', 'ws') })
      case 'users.info':
        return ok({ user: { name: `user${given.user.slice(1)}` } })
      case 'conversations.list':
        return ok({ channels: [{ id: GROUP, name: 'general', is_member: true }] })
      case 'conversations.history':
        return ok({ messages: since.filter(({ thread_ts }) => !thread_ts).reverse() })
      case 'conversations.replies':
        return ok({ messages: since.filter(({ thread_ts }) => thread_ts === given.ts) })
      case 'chat.postMessage': {
        const { channel, thread_ts, username, text } = given
        const message = {
          channel,
          ts: stamp(),
          thread_ts,
          text,
          subtype: 'bot_message',
          bot_id: 'BBOT',
          metadata: JSON.parse(given.metadata),
        }
        shown.push({ chat: channel, id: message.ts, author: username, parent: thread_ts, ...shaped(given) })
        post(message)
        return ok({ ts: message.ts })
      }
      case 'chat.update':
        return at < 0 ? no('message_not_found') : ok(Object.assign(shown[at], shaped(given)) && {})
      case 'chat.delete':
      case 'files.delete':
        return at < 0 ? no('cant_delete_message') : ok(shown.splice(at, 1) && {})
      case 'files.getUploadURLExternal':
        files.set(`F${++count}`, { name: given.filename })
        return ok({ file_id: `F${count}`, upload_url: `${url}/upload/F${count}` })
      case 'files.completeUploadExternal': {
        const [{ id }] = JSON.parse(given.files)
        shown.push({ chat: given.channel_id, id, text: '', buttons: [], file: files.get(id), raw: '' })
        post({
          channel: given.channel_id,
          ts: stamp(),
          user: 'UBOT',
          subtype: 'file_share',
          text: '',
          thread_ts: given.thread_ts,
          files: [{ id, name: files.get(id).name }],
        })
        return ok({ files: [{ id }] })
      }
      default:
        return no('unknown_method')
    }
  }

  const uploaded = async (request: Request) => (await request.formData()).get('body').text()
  function post(message) {
    history.push(message)
    const root = history.find(({ ts }) => ts === message.thread_ts)
    if (root) root.latest_reply = message.ts
    tell(message)
    return message.ts
  }

  const { url, server, trouble } = await serve(
    answer,
    () => new Response('', { status: 429, headers: { 'retry-after': '1' } }),
  )
  const sockets = new WebSocketServer({ server })
  sockets.on('connection', (socket) => socket.on('error', () => {}).send(JSON.stringify({ type: 'hello' })))
  onTestFinished(() => {
    for (const socket of sockets.clients) socket.terminate()
  })
  const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
  const said = (id: string) => history.find(({ ts }) => ts === id)
  return {
    ...{
      service: 'slack',
      shown,
      trouble,
      posting: /chat\.postMessage/,
      group: GROUP,
      groupName: '#general',
      uploading: /completeUploadExternal/,
      hasHistory: true,
    },
    secrets: { token: TOKEN, appToken: APP_TOKEN, apiUrl: `${url}/api/` },
    privateChat: (user: number) => `D${user}`,
    say(user: number, channel: string, text: string, { parent = undefined, file = undefined } = {}) {
      if (file) files.set(file.name, file)
      const shared = file && {
        subtype: 'file_share',
        files: [{ name: file.name, size: file.content.length, url_private_download: `${url}/files/${file.name}` }],
      }
      return post({ channel, ts: stamp(), user: `U${user}`, text: escaped(text), thread_ts: parent, ...shared })
    },
    edit(_user: number, channel: string, id: string, text: string) {
      const previous_message = { ...said(id) }
      const message = { ...Object.assign(said(id), { text: escaped(text), edited: { ts: stamp() } }) }
      tell({ channel, ts: stamp(), subtype: 'message_changed', previous_message, message })
    },
    remove(channel: string, id: string) {
      const [previous_message] = history.splice(history.indexOf(said(id)), 1)
      tell({ channel, ts: stamp(), subtype: 'message_deleted', previous_message })
    },
    press(user: number, channel: string, value: string) {
      events.push([
        'interactive',
        { type: 'block_actions', user: { id: `U${user}` }, channel: { id: channel }, actions: [{ value }] },
      ])
      send(...events.at(-1))
    },
    redeliver() {
      for (const event of events) send(...event)
    },
    isListening: () => sockets.clients.size > 0,
  }
}
