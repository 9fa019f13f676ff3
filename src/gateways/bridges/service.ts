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
  /** For a service that does not keep its news while nobody listens: the messages of a chat since a cursor. */
  missed?(chat: string, cursor: string): Promise<News[]>
  post(chat: string, outgoing: Outgoing): Promise<string>
  /** The message that was posted with this key, if the service can tell. */
  find?(chat: string, outgoing: Outgoing): Promise<string | undefined>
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

export interface Sender {
  chat: string
  isPrivate: boolean
  account: string
}

export type News = Sender &
  (
    | { type: 'message'; id: string; name: string; text: string; parent: string | undefined; files: IncomingFile[] }
    | { type: 'edit'; id: string; name: string; text: string }
    | { type: 'delete'; id: string }
    | { type: 'press'; value: string }
    /** The chat has been given another id. */
    | { type: 'moved'; to: string }
  )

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

/** Whether asking again would only get the same answer. */
export const isFinal = (error: unknown) => error instanceof Refusal && !error.retryAfterSeconds
