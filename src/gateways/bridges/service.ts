import type { BridgeSecrets } from '../../protocol/features/bridges/index.ts'

/** A chat service, behind the little that a bridge needs of it. Ids are the service's own. */
export interface Service {
  title: string
  /** The most characters of text in one message. */
  room: number
  /** The bot's name. It fails, naming the token, if the service refuses one. */
  signIn(): Promise<string>
  /** `cursor` is the place from which `missed` starts. It fails, naming the chat, if the bot cannot take part in it. */
  findChat(given: string): Promise<{ chat: string; title: string; cursor: string | null }>
  /** Gives what happens there in order, until the signal aborts. The service is told of each only once it has been taken. */
  listen(take: (news: News) => Promise<void>, onConnected: () => Promise<void>): Promise<void>
  /** For a service that does not keep its news while nobody listens: what has become of `taken`, and the messages since a cursor. */
  missed?(chat: string, cursor: string, taken: Taken[]): Promise<News[]>
  post(chat: string, outgoing: Outgoing): Promise<string>
  /** The message that was posted with this key, if the service can tell. */
  find?(chat: string, outgoing: Outgoing): Promise<string | undefined>
  /** The ids of the bot's files of this name that follow a message, if the service can tell. */
  findFiles?(chat: string, name: string, after: string, thread: string | undefined): Promise<string[]>
  edit(chat: string, id: string, outgoing: Outgoing): Promise<void>
  /** Gives the id of the file. */
  upload(chat: string, name: string, content: Buffer, thread: string | undefined): Promise<string>
  remove(chat: string, id: string, kind: 'text' | 'file'): Promise<void>
}

export type OpenService = (secrets: BridgeSecrets, signal: AbortSignal) => Service

/** Its text is shown as it is, and pings nobody. */
export interface Outgoing {
  key: string
  author?: string | undefined
  text: string
  thread?: string | undefined
  replyTo?: string | undefined
  buttons?: { label: string; value: string }[]
}

/** A message from there, as it was when we last heard of it. */
export interface Taken {
  id: string
  parent: string | null
  edited: string | null
}

export interface Sender {
  chat: string
  isPrivate: boolean
  account: string
}

interface Words extends Sender {
  id: string
  name: string
  text: string
  /** A number that grows with each edit, from a service whose news can come out of order. */
  edited?: string | undefined
}

export type News =
  | (Words & { type: 'message'; parent: string | undefined; files: IncomingFile[] })
  | (Words & { type: 'edit' })
  /** No service says who has deleted a message. */
  | { type: 'delete'; chat: string; id: string }
  | (Sender & { type: 'press'; value: string })
  /** The chat has been given another id. */
  | { type: 'moved'; chat: string; to: string }

export interface IncomingFile {
  name: string
  size: number
  read(): Promise<Blob>
}

/** The service has said no. With `retryAfterSeconds` that is a rate limit. */
export class Refusal extends Error {
  readonly retryAfterSeconds: number | undefined

  constructor(message: string, retryAfterSeconds?: number) {
    super(message)
    this.retryAfterSeconds = retryAfterSeconds
  }
}

/** Breaks every mention, and looks the same. */
export const withoutPings = (text: string) => text.replaceAll('@', '@\u2060')

/**
 * `isInDoubt` says that an earlier attempt may have got through without our hearing of it. Where the service cannot be
 * asked, a repeat does less harm than a loss, and says what it is.
 */
export async function postOnce(
  service: Service,
  chat: string,
  outgoing: Outgoing,
  isInDoubt: boolean,
): Promise<string> {
  if (!isInDoubt) return service.post(chat, outgoing)
  if (service.find) return (await service.find(chat, outgoing)) ?? service.post(chat, outgoing)
  return service.post(chat, {
    ...outgoing,
    text: `${outgoing.text}\n[This may be a repeat: sending it was interrupted.]`,
  })
}

/** Whether asking again would only get the same answer. */
export const isFinal = (error: unknown) => error instanceof Refusal && !error.retryAfterSeconds
