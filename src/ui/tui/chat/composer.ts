import { oneLine } from '../../../lib/text.ts'
import type { Intent } from '../../../protocol/core/fields.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import { secretWarning } from '../../../protocol/core/secrets.ts'
import { accept, type Completion, complete } from '../../model/completion.ts'
import type { Extras } from '../../model/drafts.ts'
import { extrasOf } from '../../model/drafts.ts'
import type { Outgoing } from '../../model/state.ts'
import { attachFile } from '../attach.ts'
import { completeCommand, isCommand, runCommand, usageOf } from '../commands/index.ts'
import { type Editing, edit, editing, layOut } from '../editor.ts'
import type { Key } from '../keys.ts'
import type { Size } from '../terminal.ts'
import { dim, joined, type Line, rule, span, tinted } from '../text/line.ts'
import { hanging } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import { clamp, neighbour, type Pane } from '../view.ts'
import { optionRows, pick } from '../views/prompt.ts'
import { firstWords } from './welcome.ts'

const INTENTS: Record<Intent, string> = {
  task: '',
  question: 'they answer, and change no file',
  handoff: 'they take it over, without starting',
  fyi: 'they take note, and do not answer',
}
const POPUP_ROWS = 8

/** Where a message or a slash command is typed. The text is a saved draft, so it outlives the UI. */
export class Composer {
  readonly #ui: Ui
  #editing = editing()
  #candidate = 0
  #dismissed = false
  readonly #entered: string[] = []

  constructor(ui: Ui) {
    this.#ui = ui
  }

  get text(): string {
    return this.#ui.state.drafts[this.#ui.chat.address] ?? ''
  }

  get #extras(): Extras {
    return extrasOf(this.#ui.state, this.#ui.chat.address)
  }

  reply(replyTo: string | undefined): void {
    this.#ui.team.setExtras(this.#ui.chat.address, { replyTo })
  }

  /** The oldest message here that waits for the person's word. */
  get #held(): Outgoing | undefined {
    return this.#ui.state.outbox.find(({ to, isHeld }) => isHeld && to === this.#ui.chat.address)
  }

  /** Starts a text for the person to finish, unless they are in the middle of one. */
  suggest(text: string): void {
    if (this.text === '') this.#set(editing(text))
  }

  /** What goes above the text covers the end of the conversation, and is given apart. */
  draw({ width, height }: Size, placeholder: string): Pane & { popup: Line[] } {
    const current = this.#current()
    const completion = this.#completion()
    const { rows, cursor } = layOut(current, width - 2, clamp(Math.floor(height / 3), 1, 10))
    const input = hanging([tinted('cyan', '› ')], current.text ? rows : [[dim(placeholder)]])
    const popupSize = { width, height: Math.min(POPUP_ROWS, Math.floor(height / 2)) }
    return {
      popup: completion ? [rule(width), ...optionRows(completion.candidates, this.#candidate, popupSize)] : [],
      lines: [rule(width, this.#label()), ...input],
      cursor: { x: cursor.x + 2, y: cursor.y + 1 },
      hints: completion
        ? [
            ['tab', 'complete'],
            ['↑↓', 'choose'],
            ['esc', 'dismiss'],
          ]
        : [
            ['enter', isCommand(current.text) ? 'run' : 'send'],
            ['ctrl+j', 'new line'],
            ['shift+tab', 'intent'],
            ['ctrl+c', 'clear'],
          ],
    }
  }

  press(key: Key): boolean {
    const current = this.#current()
    const completion = this.#completion()
    if (completion && this.#pressInPopup(key, completion)) return true
    switch (key.name) {
      case 'enter':
        this.#enter(current)
        return true
      case 'shift+tab':
        this.#ui.team.setExtras(this.#ui.chat.address, {
          intent: neighbour(Object.keys(INTENTS) as Intent[], this.#extras.intent ?? 'task', 1),
        })
        return true
      case 'alt+up':
      case 'alt+p':
        if (current.text === '' && this.#held) this.#ui.team.takeBack(this.#held)
        else if (current.text === '' || this.#entered.includes(current.text)) this.#recall(current.text)
        return true
      case 'esc':
        if (!this.#extras.replyTo && !this.#extras.files) return false
        this.#ui.team.setExtras(this.#ui.chat.address, { replyTo: undefined, files: undefined })
        return true
      // In the middle of a text, Tab must not leave for a view in which the next letter would answer an approval.
      case 'tab':
        return current.text !== ''
      case 'ctrl+c':
        if (current.text !== '') this.#set({ ...editing(), cut: current.text })
        return current.text !== ''
    }
    // A terminal gives a file that is dropped on it as its path. Other paths are only being talked about.
    const picture =
      key.name === 'paste' &&
      /^['"]?[/~].*\.(png|jpe?g|gif|webp)['"]? ?$/i.test(key.text) &&
      this.#ui.machine.file(key.text)
    if (picture) {
      this.#ui.attempt(() => attachFile(this.#ui, picture))
      return true
    }
    const edited = key.name === 'ctrl+d' && current.text === '' ? undefined : edit(current, key)
    if (edited) this.#set(edited)
    return edited !== undefined
  }

  #pressInPopup({ name }: Key, completion: Completion): boolean {
    const { text } = this.#current()
    const { candidates, start, end } = completion
    const candidate = candidates[this.#candidate] ?? candidates[0]
    const [typed, offered] = [nameKey(text.slice(start, end)), nameKey(candidate?.text ?? '')]
    // Enter finishes a word that was begun, but must not turn "#1" at the end of a sentence into a channel.
    const isMeant = this.#candidate > 0 || (typed !== '' && offered !== typed && offered.startsWith(typed))
    if (name === 'up' || name === 'down') {
      this.#candidate = (this.#candidate + (name === 'up' ? candidates.length - 1 : 1)) % candidates.length
    } else if (name === 'esc') {
      this.#dismissed = true
    } else if (candidate && (name === 'tab' || (name === 'enter' && isMeant))) {
      this.#set(accept(text, completion, candidate))
    } else {
      return false
    }
    return true
  }

  /** The draft can change under the cursor: in another conversation, or when a refused message comes back. */
  #current(): Editing {
    if (this.#editing.text !== this.text) this.#editing = { ...editing(this.text), cut: this.#editing.cut }
    return this.#editing
  }

  #set(next: Editing): void {
    this.#editing = { cut: this.#editing.cut, ...next }
    this.#candidate = 0
    this.#dismissed = false
    this.#ui.team.setDraft(this.#ui.chat.address, next.text)
  }

  #completion(): Completion | undefined {
    const { text, cursor } = this.#current()
    if (this.#dismissed) return undefined
    return completeCommand(this.#ui, text, cursor) ?? complete(this.#ui.state, text, cursor)
  }

  #label(): Line {
    const usage = usageOf(this.#ui, this.text)
    if (usage) return [dim(usage)]
    const { intent = 'task', replyTo, files = [] } = this.#extras
    const target = this.#ui.chat.timeline.messages.find(({ id }) => id === replyTo)
    const reply = replyTo
      ? [span(`reply to ${target?.author ?? replyTo}`), dim(` ${oneLine(target?.text ?? '', 24)}`)]
      : []
    const meaning = INTENTS[intent]
    return joined([
      reply,
      meaning ? [tinted('cyan', intent), dim(`: ${meaning}`)] : [],
      ...files.map(({ name }) => [span(`+ ${name}`)]),
    ])
  }

  #recall(shown: string): void {
    const earlier = this.#entered.at(Math.max(0, this.#entered.indexOf(shown)) - 1)
    if (earlier) this.#set(editing(earlier))
    this.#dismissed = true
  }

  #enter({ text, cursor }: Editing): void {
    const held = this.#held
    if (text.trim() === '' && held) this.#ui.attempt(() => this.#ui.team.resend(held))
    else if (text.trim() === '' && this.#extras.files)
      this.#ui.attempt(() => this.#send(this.#extras.files?.map(({ name }) => name).join(', ') ?? ''))
    if (text.trim() === '') return
    if (text[cursor - 1] === '\\') {
      this.#set({ text: `${text.slice(0, cursor - 1)}\n${text.slice(cursor)}`, cursor })
      return
    }
    if (!this.#entered.includes(text)) this.#entered.push(text)
    this.#set(editing())
    this.#ui.attempt(() => (isCommand(text) ? this.#run(text) : this.#send(text.replace(/^\/\//, '/').trimEnd())))
  }

  /** A command that fails comes back, to be corrected. */
  async #run(text: string): Promise<void> {
    try {
      await runCommand(this.#ui, text)
    } catch (error) {
      this.suggest(text)
      this.#dismissed = true
      throw error
    }
  }

  async #send(typed: string): Promise<void> {
    const ui = this.#ui
    const to = ui.chat.address
    const warning = secretWarning(typed)
    if (warning) ui.team.setDraft(to, typed)
    if (
      warning &&
      (await pick(ui, 'Send it all the same?', [{ text: 'No' }, { text: 'Yes' }], warning))?.text !== 'Yes'
    )
      return
    const message = { to, intent: 'task' as const, ...ui.team.takeDraft(to) }
    ui.chat.toEnd()
    const text = await firstWords(ui, typed)
    if (text === undefined) return ui.state.drafts[to] ? ui.team.setExtras(to, message) : undefined
    const { deliveries, warnings } = await ui.team.send({ ...message, text })
    const isTalk = ui.state.members.filter(({ kind }) => kind === 'human').length > 1
    if (warnings.length > 0) ui.say(warnings.join(' '), 'problem')
    else if (deliveries.length === 0 && message.to.startsWith('#') && !isTalk)
      ui.say('Posted. It woke nobody: an @name wakes an agent.')
  }
}
