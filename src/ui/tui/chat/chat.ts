import type { Agent } from '../../../protocol/core/agent.ts'
import { TEAM_CHANNEL } from '../../../protocol/core/names.ts'
import { canonical, conversationAt } from '../../model/conversations.ts'
import { isUnsettled } from '../../model/receipts.ts'
import { may } from '../../model/rights.ts'
import { isBusy, rosterOf } from '../../model/roster.ts'
import { type Timeline, UNLOADED } from '../../model/timeline.ts'
import type { Key } from '../keys.ts'
import { statusMark } from '../marks.ts'
import type { Size } from '../terminal.ts'
import { bold, dim, joined, type Line, span, spread, tinted } from '../text/line.ts'
import { wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import { type ChatView, clamp, filled, type Hint, hintsOf, type Pane, stepOf } from '../view.ts'
import { interrupt } from '../views/agent.ts'
import { heading } from '../views/heading.ts'
import { needLine } from '../views/needs.ts'
import { Composer } from './composer.ts'
import { messageActions } from './message-actions.ts'
import { Transcript } from './transcript.ts'
import { welcome } from './welcome.ts'

/** One conversation, with the composer below it. */
export class Chat implements ChatView {
  readonly composer: Composer
  readonly #ui: Ui
  #address = TEAM_CHANNEL
  /** For a DM, so that it stays open through a rename. */
  #peerId: string | undefined
  #transcript = new Transcript()
  /** Until it is known where its unread messages start, none counts as seen. */
  #isOpening = false

  constructor(ui: Ui) {
    this.#ui = ui
    this.composer = new Composer(ui)
  }

  get address(): string {
    const peer = this.#peerId && this.#ui.state.members.find(({ id }) => id === this.#peerId)
    return peer ? `@${peer.name}` : this.#address
  }

  get timeline(): Timeline {
    return this.#ui.state.timelines[this.address] ?? UNLOADED
  }

  open(address: string, messageId?: string): void {
    const { state, team } = this.#ui
    this.#address = canonical(state, address)
    this.#peerId = state.members.find(({ name }) => `@${name}` === this.#address)?.id
    this.#transcript = new Transcript()
    this.#transcript.choose(messageId)
    const transcript = this.#transcript
    this.#isOpening = true
    void team.history.open(this.#address, messageId).then(() => {
      if (transcript !== this.#transcript) return
      this.#isOpening = false
      if (!messageId) transcript.startAt(this.timeline.firstUnread)
      this.#ui.redraw()
    })
  }

  toEnd(): void {
    this.#transcript.toEnd()
    if (this.timeline.hasNewer) void this.#ui.team.history.toEnd(this.address)
  }

  /** The other member of a DM, or else the agent that is working on your latest message here. */
  agentInView(): Agent | undefined {
    const { agents, deliveries } = this.#ui.state
    if (this.#peerId) return agents.find(({ id }) => id === this.#peerId)
    const open = this.timeline.messages.flatMap(({ id }) => deliveries[id] ?? []).filter(isUnsettled)
    const taken = open.findLast(({ state }) => state === 'claimed' || state === 'seen')
    return agents.find(({ id }) => id === taken?.memberId)
  }

  draw(size: Size): Pane {
    const { width, height } = size
    const { title } = conversationAt(this.#ui.state, this.address)
    const composer = this.composer.draw(size, `Message ${title}`)
    const top = this.#heading(width).slice(0, height > 12 ? undefined : 1)
    const banner = this.#banner(width)
    const rows = Math.max(0, height - top.length - banner.length - composer.lines.length)
    const messages = this.#messages({ width, height: rows }).slice(0, Math.max(0, rows - composer.popup.length))
    const above = [...top, ...messages, ...composer.popup.slice(0, rows), ...banner]
    const cursor = composer.cursor && { x: composer.cursor.x, y: above.length + composer.cursor.y }
    const chosen = this.#chosen()
    const lines = [...above, ...composer.lines]
    if (chosen) return { lines, hints: [...hintsOf(messageActions(this.#ui, chosen)), ['esc', 'done']] }
    return { lines, cursor, hints: this.composer.text ? composer.hints : this.#hints() }
  }

  press(key: Key): boolean {
    if (this.#chosen() && this.#pressOnMessage(key)) return true
    if (key.name === '?' && this.composer.text === '') return false
    if (key.name === 'end' && this.composer.text === '') this.toEnd()
    if (this.composer.press(key)) return true
    const step = stepOf(key, this.#transcript.height)
    if (step) this.#transcript.scroll(step, this.timeline)
    else if (key.name === 'ctrl+r' || key.name === 'shift+up') this.#transcript.choose(this.#transcript.lastInView())
    else if (key.name === 'esc') this.#escape()
    else return false
    return true
  }

  #escape(): void {
    const agent = this.#interruptible()
    if (!this.#transcript.atEnd) this.toEnd()
    else if (agent) this.#ui.attempt(() => interrupt(this.#ui, agent))
  }

  #interruptible(): Agent | undefined {
    const agent = this.agentInView()
    return agent && isBusy(agent) && may(this.#ui.state, 'agents.interrupt') ? agent : undefined
  }

  #chosen() {
    return this.timeline.messages.find(({ id }) => id === this.#transcript.chosen)
  }

  #pressOnMessage(key: Key): boolean {
    const { messages } = this.timeline
    const index = messages.findIndex(({ id }) => id === this.#transcript.chosen)
    const step = key.name === 'ctrl+r' ? -1 : stepOf({ ...key, name: key.name.replace('shift+', '') }, 7)
    if (step) {
      this.#transcript.choose(messages[clamp(index + step, 0, messages.length - 1)]?.id)
      return true
    }
    const chosen = messages[index]
    const action = chosen && messageActions(this.#ui, chosen).find((one) => one.key === key.name)
    this.#transcript.choose(undefined)
    if (action) this.#ui.attempt(action.run)
    return action !== undefined || key.name === 'esc' || key.name === 'enter'
  }

  /** Also asks for what is about to come into view, and says what has been read. */
  #messages(size: Size): Line[] {
    const { state, team } = this.#ui
    const { address, timeline } = this
    const transcript = this.#transcript
    if (timeline.messages.length === 0 && !state.outbox.some(({ to }) => to === address)) {
      if (timeline.error) return filled(wrap([tinted('red', timeline.error)], size.width), size.height)
      return filled(timeline.hasNewer ? [[dim('Loading…')]] : welcome(this.#ui, size.width), size.height)
    }
    const lines = transcript.draw(state, address, timeline, size)
    if (transcript.nearTop && !timeline.error) void team.history.older(address)
    if (transcript.nearEnd && !timeline.error) void team.history.newer(address)
    if (!this.#isOpening) void team.history.markSeen(address, transcript.inView())
    return lines
  }

  #heading(width: number): Line[] {
    const { state } = this.#ui
    const { title, topic, parent, unread } = conversationAt(state, this.address)
    const peer = rosterOf(state).find(({ id }) => id === this.#peerId)
    const status = peer ? [statusMark(peer), dim(` ${peer.status}`)] : []
    const name = [...(parent ? [dim(`${parent} ↳ `)] : []), bold(title)]
    const scrolled = this.#transcript.atEnd ? [] : [tinted('yellow', unread > 0 ? `↓ ${unread} new` : '↓ more')]
    return heading(joined([name, status, [dim(peer?.action || topic)]]), width, scrolled)
  }

  #banner(width: number): Line[] {
    const { needs, connection } = this.#ui.state
    if (connection.state === 'refused') return wrap([tinted('red', connection.error)], width)
    const [first] = needs
    if (!first) return []
    const key = this.composer.text ? 'ctrl+o' : 'tab'
    const more = needs.length > 1 ? `+${needs.length - 1} ` : ''
    const mark = span(' ! ', { color: 'yellow', inverse: true, bold: true })
    return [spread([mark, span(' '), ...needLine(first)], [dim(more), bold(key), dim(' answer')], width)]
  }

  #hints(): Hint[] {
    const agent = this.#interruptible()
    const escaping = this.#transcript.atEnd ? agent && `interrupt ${agent.name}` : 'to the end'
    return [
      ...(escaping ? [['esc', escaping] as const] : []),
      ['?', 'help'],
      ['/', 'commands'],
      ['tab', 'views'],
      ['ctrl+k', 'go to'],
      ['ctrl+r', 'pick a message'],
      ['ctrl+f', 'search'],
    ]
  }
}
