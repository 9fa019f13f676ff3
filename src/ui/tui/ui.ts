import { inert, oneLine } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { Message } from '../../protocol/core/records.ts'
import { placesOf } from '../model/conversations.ts'
import type { Live, Query } from '../model/live.ts'
import type { LiveTeam } from '../model/live-team.ts'
import { presence, type Recap } from '../model/recap.ts'
import type { TeamState } from '../model/state.ts'
import { footer, header, type Notice, windowTitle } from './chrome.ts'
import { mainArea, renderFrame } from './frame.tsx'
import type { Key } from './keys.ts'
import type { Machine } from './machine.ts'
import { sidebar, sidebarWidth } from './sidebar.ts'
import type { Screen } from './terminal.ts'
import type { ChatView, Tab, View } from './view.ts'

const FRAME_MS = 16
const NOTICE_MS = 6000
const QUIET_AFTER_ALERT_MS = 2000

export type Shortcut = (ui: Ui) => unknown

/** What is built on a `Ui`, and so has to be handed to it. */
export interface Parts {
  chat(ui: Ui): ChatView
  /** The view that each tab puts over the chat. */
  tabs: Record<Tab, ((ui: Ui) => View) | undefined>
  shortcuts: Record<string, Shortcut | undefined>
  recap(ui: Ui, recap: Recap): void
}

/** The running UI: a stack of views on a team, redrawn whenever either changes. */
export class Ui {
  readonly team: LiveTeam
  readonly machine: Machine
  readonly screen: Screen
  readonly chat: ChatView
  tab: Tab = 'Chat'
  readonly #parts: Parts
  /** Above the chat, which is always at the bottom. */
  readonly #views: View[] = []
  #notice: Notice | undefined
  #noticeTimer: NodeJS.Timeout | undefined
  #frameTimer: NodeJS.Timeout | undefined
  #alertedAt = 0
  #hasPressed = false
  readonly #sayHere: () => void
  #end: { resolve(): void; reject(error: unknown): void } | undefined

  constructor(team: LiveTeam, machine: Machine, screen: Screen, parts: Parts) {
    this.team = team
    this.machine = machine
    this.screen = screen
    this.#parts = parts
    this.chat = parts.chat(this)
    // In the middle of typing, a new view would take the next keys.
    this.#sayHere = presence(team.client, (recap) =>
      this.#hasPressed ? this.say('/recap shows what happened while you were away.') : parts.recap(this, recap),
    )
  }

  get state(): TeamState {
    return this.team.snapshot()
  }

  /** Runs until the person leaves, and gives the terminal back however it ends. */
  async run(address: string): Promise<void> {
    const ended = new Promise<void>((resolve, reject) => {
      this.#end = { resolve, reject }
    })
    const subscriptions = [this.team.subscribe(this.redraw), this.team.onMention((message) => this.#alert(message))]
    try {
      this.#takeScreen()
      this.open(address)
      this.#sayHere()
      await ended
    } finally {
      this.#end = undefined
      for (const unsubscribe of subscriptions) unsubscribe()
      this.#closeViews()
      clearTimeout(this.#frameTimer)
      clearTimeout(this.#noticeTimer)
      this.screen.stop()
    }
  }

  exit(): void {
    this.#end?.resolve()
  }

  readonly redraw = (): void => {
    if (!this.#end) return
    this.#frameTimer ??= setTimeout(() => {
      this.#frameTimer = undefined
      this.#guarded(() => this.#draw())
    }, FRAME_MS)
  }

  /** Goes to a conversation or, with `messageId`, to that message in it. */
  open(address: string, messageId?: string): void {
    this.show('Chat')
    this.chat.open(address, messageId)
  }

  openMessage(message: Message): void {
    this.open(placesOf(message, this.state.me?.name ?? '').at(-1) ?? '', message.id)
  }

  show(tab: Tab): void {
    this.#closeViews()
    this.tab = tab
    const view = this.#parts.tabs[tab]?.(this)
    if (view) this.#views.push(view)
    this.redraw()
  }

  push(view: View): void {
    this.#views.push(view)
    this.redraw()
  }

  back(): void {
    this.#views.pop()?.close?.()
    if (this.#views.length === 0) this.tab = 'Chat'
    this.redraw()
  }

  /** Keeps a query current, and the screen with it, until `close`. */
  watch<T>(query: Query<T>): Live<T> & { close(): void } {
    const live = this.team.watch(query)
    return { ...live, close: live.subscribe(this.redraw) }
  }

  /** Says something in the footer. A problem stays until the next key; the rest also goes by itself. */
  say(text: string, tone: Notice['tone'] = 'plain'): void {
    if (text && tone === 'plain' && this.#notice?.tone === 'problem') return
    clearTimeout(this.#noticeTimer)
    this.#notice = text ? { text, tone } : undefined
    if (text && tone === 'plain' && this.#end) this.#noticeTimer = setTimeout(() => this.say(''), NOTICE_MS)
    this.redraw()
  }

  /** Does something that a person asked for, and tells them if it fails. */
  attempt(work: () => unknown): void {
    const outcome = (async () => work())()
    outcome.then(this.redraw, (error) => this.say(explain(error), 'problem'))
  }

  /** Lends the terminal to something else. */
  async released<T>(work: () => Promise<T> | T): Promise<T> {
    this.screen.stop()
    try {
      return await work()
    } finally {
      this.#takeScreen()
    }
  }

  #takeScreen(): void {
    this.screen.start((key) => this.#guarded(() => this.#press(key)), this.redraw)
    this.redraw()
  }

  #closeViews(): void {
    for (const view of this.#views.splice(0).reverse()) view.close?.()
  }

  #guarded(work: () => void): void {
    try {
      work()
    } catch (error) {
      this.#end?.reject(error)
    }
  }

  #press(key: Key): void {
    this.#hasPressed = true
    this.#sayHere()
    if (this.#notice?.tone !== 'busy') this.say('')
    if (!(this.#views.at(-1) ?? this.chat).press(key)) this.attempt(() => this.#parts.shortcuts[key.name]?.(this))
    this.redraw()
  }

  #draw(): void {
    const { state } = this
    const size = this.screen.size()
    const side = sidebarWidth(size.width, this.tab === 'Chat')
    const area = mainArea(size, side)
    const { notice, line } = footer(this.#notice, size.width, area)
    const pane = (this.#views.at(-1) ?? this.chat).draw({ ...area, height: area.height - notice.length })
    const frame = {
      ...size,
      header: header(state, this.tab, size.width, side > 0 ? undefined : this.chat.address),
      sidebar: side > 0 ? { width: side, lines: sidebar(state, this.chat.address, side, area.height) } : undefined,
      main: [...pane.lines, ...notice],
      footer: line(pane.hints),
    }
    const cursor = pane.cursor && { x: area.left + pane.cursor.x, y: pane.cursor.y + 1 }
    this.screen.paint(renderFrame(frame, this.machine.colours).slice(0, size.height), cursor)
    this.screen.title(windowTitle(state))
  }

  #alert({ author, channel, text }: Message): void {
    if (Date.now() - this.#alertedAt < QUIET_AFTER_ALERT_MS) return
    this.#alertedAt = Date.now()
    if (this.machine.bell) this.screen.bell()
    this.machine.notify(channel ? `${author} in ${channel}` : author, oneLine(inert(text), 200))
  }
}
