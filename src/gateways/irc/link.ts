import { isUtf8 } from 'node:buffer'
import type { Socket } from 'node:net'
import type { Settings } from '../../protocol/settings.ts'
import { CLIENT_TAG_BYTES, LINE_BYTES, type Line, parseLine } from './line.ts'

/** A line from a client, or why it cannot be one. */
export type Incoming = Line | Faulty

export type Faulty = ({ fault: 'too-long' } | { fault: 'not-text'; command: string }) & { label?: string | undefined }

export interface LinkListener {
  /** Gives the number of lines that now wait to be handled. */
  onLines(lines: Incoming[]): number
  /** `orderly` means that the client closed its end, rather than being lost or dropped. */
  onClose(reason: string, orderly: boolean): void
}

const [LF, CR, AT, SPACE] = [10, 13, 64, 32]
const LONGEST_LINE = CLIENT_TAG_BYTES + 2 + LINE_BYTES
const HTTP_REQUEST = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|CONNECT|TRACE|PRI) [/*]|^[A-Z]+ \S+ HTTP\/\d/
const HTTP_REFUSAL =
  'HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n' +
  "ERROR :This is Bullpen's IRC port, and does not speak HTTP. `bullpen status` shows the HTTP address.\r\n"
/** One large message can overfill the queue of a client that reads well, so being over must last a moment. */
const OVERFULL_MS = 2000
const OVERFULL_FACTOR = 16
const LINGER_MS = 2000

/** One socket: it cuts input into lines, gathers output into one write, and holds both to their limits. */
export class Link {
  heardAt = Date.now()
  /** How many times the client has been heard from. */
  reads = 0
  /** Whether we ended the connection, rather than the client or the network. */
  dropped = false
  readonly #socket: Socket
  readonly #settings: Settings
  readonly #listener: LinkListener
  #partial: Buffer = Buffer.alloc(0)
  #skipping = false
  #isFirstChunk = true
  #allowance: number
  #output: Buffer[] = []
  #overfullSince: number | undefined
  #closed = false

  constructor(socket: Socket, settings: Settings, listener: LinkListener) {
    this.#socket = socket
    this.#settings = settings
    this.#listener = listener
    this.#allowance = settings.ircFloodBurst
    socket.setNoDelay(true)
    socket.on('data', (chunk: Buffer) => this.#onData(chunk))
    socket.on('end', () => listener.onClose('Connection closed', true))
    socket.on('error', () => undefined)
    socket.on('close', () => {
      this.#closed = true
      listener.onClose('Connection lost', false)
    })
  }

  get closed(): boolean {
    return this.#closed
  }

  write(bytes: Buffer): void {
    if (!this.#closed && bytes.length > 0 && this.#output.push(bytes) === 1) process.nextTick(this.#flush)
  }

  /** Resolves once the client has taken what it was sent, or is gone. */
  async drained(): Promise<void> {
    this.#flush()
    if (this.#closed || !this.#socket.writableNeedDrain) return
    await new Promise<void>((resolve) => {
      const done = () => {
        this.#socket.off('drain', done).off('close', done)
        resolve()
      }
      this.#socket.on('drain', done).on('close', done)
    })
  }

  /** Says why, and ends the connection. */
  close(reason: string, lastWords = `ERROR :${reason.replace(/[\0\r\n]/g, ' ').slice(0, 150)}\r\n`): void {
    if (this.#closed) return
    this.#closed = true
    this.dropped = true
    // Input goes on being read and dropped for a moment: a reset could overtake the last words.
    this.#socket.end(Buffer.concat([...this.#output.splice(0), Buffer.from(lastWords)]))
    setTimeout(() => this.#socket.destroy(), LINGER_MS).unref()
    this.#listener.onClose(reason, false)
  }

  dropIfStalled(): void {
    const queued = this.#socket.writableLength / this.#settings.ircQueueBytes
    this.#overfullSince = queued > 1 ? (this.#overfullSince ?? Date.now()) : undefined
    if (this.#overfullSince === undefined) return
    if (queued > OVERFULL_FACTOR || Date.now() - this.#overfullSince > OVERFULL_MS)
      this.close('SendQ exceeded: you stopped reading')
  }

  readonly #flush = (): void => {
    const [first] = this.#output
    if (!first || this.#closed) return
    const bytes = this.#output.length === 1 ? first : Buffer.concat(this.#output)
    this.#output = []
    if (!this.#socket.write(bytes)) this.dropIfStalled()
  }

  #onData(chunk: Buffer): void {
    if (this.#closed) return
    // A web page can make a browser post lines to this port, so nothing after a request line may be obeyed.
    if (this.#isFirstChunk && HTTP_REQUEST.test(chunk.toString('latin1', 0, 300))) {
      this.close('HTTP request', HTTP_REFUSAL)
      return
    }
    this.#isFirstChunk = false

    const { ircFloodBurst, ircFloodRate, ircBacklogLines } = this.#settings
    const now = Date.now()
    const lines = this.#cut(chunk)
    const refilled = Math.min(ircFloodBurst, this.#allowance + ((now - this.heardAt) * ircFloodRate) / 1000)
    this.#allowance = refilled - Math.max(lines.length, chunk.length / LINE_BYTES)
    this.heardAt = now
    this.reads++
    if (this.#allowance < 0 || this.#listener.onLines(lines) > ircBacklogLines)
      this.close('Excess flood: you sent too much too fast')
  }

  #cut(chunk: Buffer): Incoming[] {
    const bytes = this.#partial.length > 0 ? Buffer.concat([this.#partial, chunk]) : chunk
    const lines: Incoming[] = []
    let start = 0
    for (let end = bytes.indexOf(LF); end >= 0; end = bytes.indexOf(LF, start)) {
      const line = this.#skipping ? undefined : read(bytes.subarray(start, bytes[end - 1] === CR ? end - 1 : end))
      if (line) lines.push(line)
      this.#skipping = false
      start = end + 1
    }
    if (!this.#skipping && bytes.length - start > LONGEST_LINE) {
      lines.push({ fault: 'too-long' })
      this.#skipping = true
    }
    this.#partial = bytes.subarray(this.#skipping ? bytes.length : start)
    return lines
  }
}

function read(bytes: Buffer): Incoming | undefined {
  const tagBytes = bytes[0] === AT ? bytes.indexOf(SPACE) + 1 : 0
  if (tagBytes > CLIENT_TAG_BYTES + 2) return { fault: 'too-long' }
  const text = bytes.toString()
  const line = parseLine(text)
  const label = line?.tags?.label
  if (bytes.length - tagBytes > LINE_BYTES - 2) return { fault: 'too-long', label }
  // Bytes that are not UTF-8 decode to the replacement character, which a client may also have sent as such.
  const isText = !text.includes('\0') && !text.includes('\r') && (!text.includes('\uFFFD') || isUtf8(bytes))
  if (!line || isText) return line
  return { fault: 'not-text', command: /^\w+$/.test(line.command) ? line.command : '*', label }
}
