import { distance } from 'fastest-levenshtein'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { suggest } from '../../../protocol/core/names.ts'
import { type Clause, type Entry, folded, ID, idKey, seriesOf } from './entry.ts'

const SEPARATOR = /^(?:[\s,&+*_`[\]]|and\b)+/i
/** Where a title can end. One may hold any of these itself, so the longest title that fits is meant. */
const BOUNDARY = /[,;&+)\]]|\.(?!\S)|\s(?:and\b|\()|$/gi
const REFERENCE = `(?:(?:issues?|tasks?)\\s+)?(?:(${ID.source})|#?(\\d{1,7}))(?![\\w/])`
const REFERENCES = new RegExp(`^${REFERENCE}(?:\\s*(?:[-–—]|\\.\\.+|to|through)\\s*${REFERENCE})?`, 'i')
const NOTHING = /^(?:none|nothing|n\/a|no\b.*|[-–—]*)$/i
const CLAUSE_CHARACTERS = 2000
/** A line of the notes, such as spec-kit's "T008 blocks T009" and "Tests (T004-T007) before the models (T008)". */
const ORDER = /^[ \t]*(?:[-*+]|\d+\.) (.{1,200}?) (?:(blocks?|before)|depends? on|requires?) (.{1,200})$/gim
const IDS = new RegExp(`\\b(${ID.source})(?: ?[-–—] ?(${ID.source}))?\\b`, 'g')

/** Finds what entries depend on: by id, by the number that the file gives, by place in a file without numbers, or by title. */
export class Dependencies<E extends Entry> {
  readonly #entries: E[]
  readonly #file: string
  readonly #byTitle = new Map<string, E>()
  readonly #byId = new Map<string, E[]>()
  readonly #series = new Set<string>()
  /** The order that is stated elsewhere than in the entry that waits. */
  readonly #pairs: { first: E[]; after: E[] }[]

  constructor(entries: E[], file: string) {
    this.#entries = entries
    this.#file = file
    for (const entry of entries.toReversed()) {
      const title = folded(entry.title)
      const bare = title.slice(entry.id ? title.indexOf(entry.id.toLowerCase()) + entry.id.length : 0)
      for (const key of [title, bare.replace(/^(?:[\s\]):.–—-]|\[\w+\])+/, '')]) this.#byTitle.set(key, entry)
      for (const id of [entry, ...entry.steps].flatMap((one) => one.id ?? [])) {
        this.#byId.set(idKey(id), [entry, ...(this.#byId.get(idKey(id)) ?? [])])
        this.#series.add(seriesOf(id))
      }
    }
    this.#pairs = entries.flatMap((entry) => this.#pairsIn(entry))
  }

  of(entry: E): E[] {
    const own = entry.clauses.flatMap((clause) => this.#named(entry, clause))
    const others = this.#pairs.flatMap(({ first, after }) => (after.includes(entry) ? first : []))
    return [...new Set([...own, ...others])].filter((one) => one !== entry)
  }

  #pairsIn(entry: E): { first: E[]; after: E[] }[] {
    if (!entry.aside) return (entry.blocks ?? []).map((text) => ({ first: [entry], after: this.#withIds(text) }))
    if (!/\bdependenc/i.test(entry.title)) return []
    return [...entry.body.matchAll(ORDER)].flatMap(([line, left = '', isForward, right = '']) => {
      // With a denial or a second statement, it is for the lead to read.
      if (/\b(?:not?|never|parallel)\b|n't/i.test(line) || /;|\b(?:blocks?|before|depends?|after)\b/i.test(right))
        return []
      const [one, other] = [this.#withIds(left), this.#withIds(right)]
      if (one.some((each) => other.includes(each))) return []
      return isForward ? { first: one, after: other } : { first: other, after: one }
    })
  }

  #withIds(text: string): E[] {
    const placeOf = (id: string) => {
      const [found, another] = this.#byId.get(idKey(id)) ?? []
      return found && !another ? this.#entries.indexOf(found) : -1
    }
    return [...text.matchAll(IDS)].flatMap(([, first = '', last = first]) =>
      placeOf(first) < 0 ? [] : this.#entries.slice(placeOf(first), placeOf(last) + 1).filter(({ aside }) => !aside),
    )
  }

  #named(entry: E, { text, isStated }: Clause): E[] {
    const found: E[] = []
    let rest = text.slice(0, CLAUSE_CHARACTERS).replace(SEPARATOR, '')
    while (rest !== '' && !/^[.;)]/.test(rest)) {
      const ends = [...rest.matchAll(BOUNDARY)].map(({ index }) => index).filter((index) => index > 0)
      const titleEnd = ends.findLast((end) => this.#byTitle.has(folded(rest.slice(0, end))))
      const end = titleEnd ?? /^"[^"]*"/.exec(rest)?.[0].length ?? ends[0] ?? rest.length
      const words = rest.slice(0, end).trim()
      const titled = this.#byTitle.get(folded(words))
      const named = titled ? [titled] : this.#referredTo(entry, words, isStated)
      // What follows a reference in brackets only says what it is.
      if (named.length === 0 && !words.startsWith('(')) this.#assertProse(entry, words, isStated)
      found.push(...named)
      rest = rest
        .slice(end)
        .replace(/^\s*\([^)]*\)/, '')
        .replace(SEPARATOR, '')
    }
    return found
  }

  /** One reference, or a range such as T001-T003. */
  #referredTo(entry: E, words: string, isStated: boolean): E[] {
    const [whole, id, number, lastId, lastNumber] = REFERENCES.exec(words) ?? []
    const isProse = id
      ? !isStated && !this.#series.has(seriesOf(id))
      : !whole || (whole !== words && !/^(?:#|issue|task)/i.test(whole))
    if (isProse) return []
    const first = this.#find(entry, id, number)
    if (!lastId && !lastNumber) return [first]
    const last = this.#find(entry, lastId ?? id?.replace(/\d+$/, lastNumber ?? ''), lastNumber)
    return this.#entries.slice(this.#entries.indexOf(first), this.#entries.indexOf(last) + 1)
  }

  #find(entry: E, id: string | undefined, digits: string | undefined): E {
    const issues = this.#entries.filter(({ aside }) => !aside)
    const numbered = () =>
      issues.some(({ label }) => label !== null)
        ? this.#entries.filter(({ label }) => label === Number(digits))
        : issues.slice(Number(digits) - 1, Number(digits))
    const all = id ? (this.#byId.get(idKey(id)) ?? []) : numbered()
    // Numbers may start again under each heading.
    const near = all.filter(({ groups }) => groups.join('\n') === entry.groups.join('\n'))
    const [found, another] = near.length > 0 ? near : all
    if (!found) throw this.#fault(entry, `${id ?? `#${digits}`}, which is not there`)
    if (another)
      throw this.#fault(entry, `${id ?? `#${digits}`}, which is both "${found.title}" and "${another.title}"`)
    return found
  }

  /** "It depends on the weather" is prose, but a stated dependency, a quoted title or a near miss of one is meant. */
  #assertProse(entry: E, words: string, isStated: boolean): void {
    if (NOTHING.test(folded(words))) return
    const titles = this.#entries.filter((one) => one !== entry).map(({ title }) => title)
    const isNear = titles.some((title) => distance(folded(title), folded(words)) <= Math.min(2, title.length / 4))
    if (!isStated && !isNear && !words.startsWith('"')) return
    const hint = suggest(words, titles) ?? 'Name an issue by its id, its number or its title, or say it in other words.'
    throw this.#fault(entry, `${words}, which is not there`, hint)
  }

  #fault({ title }: E, what: string, hint?: string): BullpenError {
    return new BullpenError('invalid_input', `In ${this.#file}, "${title}" depends on ${what}.`, hint)
  }
}
