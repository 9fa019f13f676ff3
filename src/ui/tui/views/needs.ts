import { oneLine } from '../../../lib/text.ts'
import { safeUrl } from '../../model/markdown.ts'
import { type Answer, type Need, partsOf, STEADYING_MS } from '../../model/needs.ts'
import type { Key } from '../keys.ts'
import { nameOf } from '../marks.ts'
import type { Size } from '../terminal.ts'
import { bold, type Colour, dim, type Line, rule, span, spread, tinted, widthOf } from '../text/line.ts'
import { verbatim } from '../text/markdown.ts'
import { when } from '../text/time.ts'
import { wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import { clamp, filled, type Pane, stepOf, type View } from '../view.ts'
import { openChange } from './changes.ts'
import { heading } from './heading.ts'
import { LEAVING, NO_POINTER, POINTER, position } from './list.ts'
import { ask, confirm } from './prompt.ts'

const TONES: Record<Answer['tone'], Colour> = { yes: 'green', no: 'red', other: 'cyan' }
const EMPTY = 'Nothing needs you. Approvals, questions, escalations, budget stops and changes to review come here.'

export function needLine({ from, title }: Need): Line {
  return [nameOf(from), span(` ${title}`)]
}

/** The queue, with all of the chosen need below it. One key answers it. */
export class NeedsView implements View {
  readonly #ui: Ui
  /** If this need goes away, none is chosen: a key meant for it must not answer the next. */
  #chosen: string | undefined
  /** The need whose buttons are on screen, and the only one that a key can answer. */
  #offered: Need | undefined
  /** Runs while a need that the person did not choose is too new for a key to have been meant for it. */
  #steadying: NodeJS.Timeout | undefined
  #answering = false
  #detail: { key: string; lines: Line[] } | undefined
  #top = 0
  #rows = 1

  constructor(ui: Ui) {
    this.#ui = ui
    this.#chosen = ui.state.needs[0]?.id
  }

  draw({ width, height }: Size): Pane {
    const { needs } = this.#ui.state
    if (needs.length === 0) this.#chosen = undefined
    else if (!this.#chosen) {
      this.#choose(needs[0])
      this.#steady()
    }
    const index = needs.findIndex(({ id }) => id === this.#chosen)
    const need = needs[index]
    this.#offered = this.#steadying ? undefined : need
    const title = heading([bold('Needs you')], width, position(index, needs.length))
    if (needs.length === 0) return { lines: filled([...title, ...wrap([dim(EMPTY)], width)], height), hints: LEAVING }

    const queueRows = Math.max(1, Math.floor(height / 4))
    const first = Math.max(0, index - queueRows + 1)
    const queue = needs.slice(first, first + queueRows).map((one) => {
      const note = width > 50 ? [dim(`${one.kind} ${when(one.at)}`)] : []
      return spread([one === need ? POINTER : NO_POINTER, ...needLine(one)], note, width)
    })
    const buttons = buttonRows(need?.answers ?? [], width).map((row) => (this.#offered ? row : []))
    const detail = need ? this.#detailOf(need, width) : wrap([dim('That one was settled. ↓ goes to the next.')], width)
    this.#rows = Math.max(1, height - title.length - queue.length - buttons.length - 2)
    this.#top = clamp(this.#top, 0, Math.max(0, detail.length - this.#rows))
    const shown = detail.slice(this.#top, this.#top + this.#rows)
    const below = detail.length - this.#top - shown.length
    const more = below > 0 ? rule(width, [tinted('yellow', `${below} more lines: space`)]) : []
    return {
      lines: filled([...title, ...queue, [], ...shown, more, ...buttons], height),
      hints: [
        ...(needs.length > 1 ? [['↑↓', 'choose'] as const] : []),
        ...(need?.change ? [['enter', 'open the change'] as const] : []),
        ...(need?.url ? [['o', 'open in a browser'] as const] : []),
        ...LEAVING,
      ],
    }
  }

  press(key: Key): boolean {
    const { needs } = this.#ui.state
    const index = needs.findIndex(({ id }) => id === this.#chosen)
    const need = needs[index]
    const answer = need?.answers.find((one) => one.key === key.name)
    const step = key.name === ' ' ? this.#rows : stepOf(key, this.#rows)
    if (answer && this.#steadying) this.#steady()
    else if (need && answer) this.#ui.attempt(() => this.#answer(need, answer))
    else if (key.name === 'enter' && need?.change) this.#ui.attempt(() => openChange(this.#ui, need.change ?? ''))
    else if (key.name === 'o' && need?.url) this.#ui.attempt(() => openUrl(this.#ui, need.url ?? ''))
    else if (!step) return false
    else if (Math.abs(step) === 1 && (needs.length > 1 || !need))
      this.#choose(needs[clamp(index + step, 0, needs.length - 1)])
    else this.#top += clamp(step, -this.#top, this.#detail?.lines.length ?? 0)
    return true
  }

  close(): void {
    clearTimeout(this.#steadying)
  }

  /** Each key that comes too soon starts the wait again, so a held one never gets through. */
  #steady(): void {
    clearTimeout(this.#steadying)
    this.#steadying = setTimeout(() => {
      this.#steadying = undefined
      this.#ui.redraw()
    }, STEADYING_MS)
  }

  #choose(need: Need | undefined): void {
    this.#chosen = need?.id
    this.#top = 0
  }

  #detailOf(need: Need, width: number): Line[] {
    const key = `${need.id} ${need.at} ${width}`
    if (this.#detail?.key !== key) this.#detail = { key, lines: detailLines(need, width) }
    return this.#detail.lines
  }

  async #answer(need: Need, answer: Answer): Promise<void> {
    if (this.#answering || need.id !== this.#offered?.id) return
    this.#answering = true
    try {
      const words = answer.asks ? await ask(this.#ui, answer.asks, (width) => this.#detailOf(need, width)) : ''
      if (answer.asks && !words) return
      if (answer.confirms && !(await confirm(this.#ui, `${answer.label}?`, answer.confirms))) return
      await this.#ui.team.answer(need, answer, words)
      this.#ui.say(`You answered ${need.from}: ${oneLine(words || answer.label, 50)}`)
      if (this.#chosen === need.id) this.#choose(undefined)
      if (this.#ui.state.needs.length === 0 && this.#ui.tab === 'Needs you') this.#ui.show('Chat')
    } finally {
      this.#answering = false
    }
  }
}

/** Words are wrapped as words. A command or a diff is shown exactly, after the effect, which it could push out of sight. */
function detailLines(need: Need, width: number): Line[] {
  const { words: own, exact } = partsOf(need)
  const words = need.effect ?? own
  const prose = words ? wrap([span(words)], width) : []
  return [...prose, ...(words && exact ? [[]] : []), ...(exact ? verbatim(exact, width) : [])]
}

function buttonRows(answers: Answer[], width: number): Line[] {
  const rows: Line[] = []
  for (const { key, label, tone } of answers) {
    const button = [span(` ${key} `, { inverse: true, bold: true, color: TONES[tone] }), span(` ${label}`)]
    const joined = [...(rows.at(-1) ?? []), span('   '), ...button]
    if (rows.length > 0 && widthOf(joined) <= width) rows[rows.length - 1] = joined
    else rows.push(button)
  }
  return rows
}

export async function openUrl(ui: Ui, given: string): Promise<void> {
  const url = safeUrl(given)
  if (!url) return ui.say(`That is not the address of a web page: ${given}`, 'problem')
  if (await ui.machine.open(url)) return ui.say('Opened in your browser.')
  ui.screen.copy(url)
  ui.say(`No browser could be started. The address went to your terminal's clipboard: ${url}`, 'problem')
}
