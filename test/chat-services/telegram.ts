import { pause } from '../../src/lib/signals.ts'
import { type Shown, serve } from './stand-in.ts'

const TOKEN = '123:bot-token'
const GROUP = '-100500'

/** The Bot API as its documentation describes it: an update is given again until a later offset confirms it. */
export async function startTelegram() {
  const shown: Shown[] = []
  const files = new Map<string, string>()
  const all = []
  let waiting = []
  let ids = 1
  const ok = (result) => Response.json({ ok: true, result })
  const no = (error_code: number, description: string, parameters = {}) =>
    Response.json({ ok: false, error_code, description, parameters }, { status: error_code })
  const shaped = (given) => ({
    author: given.entities?.length ? given.text.slice(0, given.entities[0].length) : undefined,
    text: given.entities?.length ? given.text.slice(given.entities[0].length + 1) : given.text,
    buttons: (given.reply_markup?.inline_keyboard ?? [])
      .flat()
      .map(({ text, callback_data }) => ({ label: text, value: callback_data })),
    raw: JSON.stringify(given),
  })

  async function answer(path: string, request: Request) {
    const [, isFile, token, method] = /^(\/file)?\/bot([^/]+)\/(.*)$/.exec(path)
    if (token !== TOKEN) return no(401, 'Unauthorized')
    if (isFile) return new Response(files.get(method))
    if (method === 'sendDocument') {
      const raw = await request.text()
      const [, name, content] = /filename=(.*)\r\n.*\r\n\r\n([\s\S]*?)\r\n--/.exec(raw)
      const chat = /name="chat_id"\r\n\r\n(.*)/.exec(raw)[1]
      shown.push({ chat, id: String(++ids), text: '', buttons: [], file: { name, content }, raw })
      return ok({ message_id: ids })
    }
    const given = await request.json().catch(() => ({}))
    const at = shown.findIndex(({ id }) => id === String(given.message_id))
    if (given.text?.length > 4096) return no(400, 'Bad Request: message is too long')
    switch (method) {
      case 'getMe':
        return ok({ id: 123, is_bot: true, username: 'pen_bot' })
      case 'getChat':
        return given.chat_id === GROUP
          ? ok({ id: Number(GROUP), type: 'supergroup', title: 'General' })
          : no(400, 'Bad Request: chat not found')
      case 'getUpdates':
        waiting = waiting.filter(({ update_id }) => update_id >= (given.offset ?? 0))
        for (let left = Math.min(given.timeout, 1) * 20; waiting.length === 0 && left > 0; left--) await pause(50)
        return ok(waiting)
      case 'sendMessage':
        shown.push({
          chat: given.chat_id,
          id: String(++ids),
          parent: given.reply_parameters?.message_id.toString(),
          ...shaped(given),
        })
        return ok({ message_id: ids })
      case 'editMessageText':
        return at < 0
          ? no(400, 'Bad Request: message to edit not found')
          : ok(Object.assign(shown[at], shaped(given)) && true)
      case 'deleteMessage':
        return at < 0 ? no(400, "Bad Request: message can't be deleted") : ok(shown.splice(at, 1) && true)
      case 'getFile':
        return ok({ file_path: given.file_id })
      default:
        return ok(true)
    }
  }

  const { url, trouble } = await serve(answer, () => no(429, 'Too Many Requests: retry after 1', { retry_after: 1 }))
  const queue = (update) => waiting.push({ ...update, update_id: ++ids })
  const tell = (update) => all.push(update) && queue(update)
  const about = (user: number, chat: string) => ({
    from: { id: user, first_name: `user${user}` },
    chat: { id: Number(chat), type: chat === GROUP ? 'supergroup' : 'private' },
  })
  return {
    ...{
      service: 'telegram',
      shown,
      trouble,
      posting: /sendMessage/,
      group: GROUP,
      groupName: GROUP,
      hasHistory: false,
    },
    secrets: { token: TOKEN, apiUrl: url },
    privateChat: (user: number) => String(user),
    say(user: number, chat: string, text: string, { parent = undefined, file = undefined } = {}) {
      const message_id = ++ids
      if (file) files.set(`f${message_id}`, file.content)
      const content = file
        ? {
            caption: text,
            document: { file_id: `f${message_id}`, file_name: file.name, file_size: file.content.length },
          }
        : { text }
      tell({
        message: {
          message_id,
          ...about(user, chat),
          ...content,
          reply_to_message: parent && { message_id: Number(parent) },
        },
      })
      return String(message_id)
    },
    edit: (user: number, chat: string, id: string, text: string) =>
      tell({ edited_message: { message_id: Number(id), ...about(user, chat), text } }),
    /** A bot is never told of a deletion. */
    remove: undefined,
    press(user: number, chat: string, data: string) {
      const { from, ...message } = about(user, chat)
      tell({ callback_query: { id: String(++ids), from, message, data } })
    },
    redeliver: () => all.forEach(queue),
  }
}
