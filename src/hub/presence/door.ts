import { BullpenError } from '../../protocol/core/errors.ts'
import type { Commit } from '../../store/store.ts'
import { assertStillValid, findCaller, unknownCredential } from '../credentials.ts'
import type { Feed } from '../feed.ts'
import type { Call, Caller } from '../scope.ts'
import { admitGuest, dismissGuest, tendGuests } from './guests.ts'
import { PasswordCheck } from './passwords.ts'

export type Page = Commit

/** What a gateway with standing connections needs beyond the operations: letting people in, and the whole log to relay. */
export class Door {
  readonly #store: Pick<Call, 'read' | 'write'>
  readonly #feed: Feed
  readonly #passwords = new PasswordCheck()

  constructor(store: Pick<Call, 'read' | 'write'>, feed: Feed) {
    this.#store = store
    this.#feed = feed
  }

  /** The secret is a credential, which says by itself whose it is, or the named member's password. */
  async signIn(name: string, secret: string): Promise<Caller> {
    const scope = this.#store.read()
    const caller = (await findCaller(scope.db, secret)) ?? (await this.#passwords.callerFor(scope, name, secret))
    if (caller && caller.role !== 'runner') return caller
    throw new BullpenError(
      'unauthorized',
      'That name and password do not match.',
      '`bullpen member password NAME` sets one.',
    )
  }

  async assertStillIn(caller: Caller): Promise<void> {
    await assertStillValid(this.#store.read().db, caller)
  }

  /** `door` names the listener, so that its guests can be told from another hub's. */
  async admitGuest(name: string, door: string): Promise<Caller> {
    if (!this.#store.read().settings.ircGuests) {
      throw new BullpenError(
        'unauthorized',
        'This team admits no guests.',
        'Sign in by SASL or PASS; `bullpen irc` shows how.',
      )
    }
    const caller = await this.#store.write(async (tx) => findCaller(tx.db, await admitGuest(tx, name, door)))
    if (!caller) throw unknownCredential()
    return caller
  }

  dismissGuest(guest: Caller, reason: string): Promise<void> {
    return this.#store.write((tx) => dismissGuest(tx, guest.id, reason))
  }

  tendGuests(door: string, justOpened: boolean): Promise<void> {
    return this.#store.write((tx) => tendGuests(tx, door, justOpened))
  }

  /** Resolves once the writes that have been asked for so far are committed or refused. */
  settled(): Promise<void> {
    return this.#store.write(async (tx) => tx.handOn(tx.handed))
  }

  get head(): number {
    return this.#feed.head
  }

  /** Every event with its audience, which the gateway must respect, and how far the log has then been read. */
  pages(after: number, signal: AbortSignal): AsyncGenerator<Page> {
    return this.#feed.commits(after, signal)
  }

  /** Most of the same pages, the moment that they are committed. The listener must not throw. */
  onPage(listener: (page: Page) => void, signal: AbortSignal): void {
    this.#feed.listen(listener, signal)
  }
}
