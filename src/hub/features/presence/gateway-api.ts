import { BullpenError } from '../../../protocol/core/errors.ts'
import { assertStillValid, findCaller, unknownCredential } from '../../core/credentials.ts'
import type { Access, Caller } from '../../core/scope.ts'
import { admitGuest, dismissGuest, renewGuests } from './guests.ts'
import { PasswordCheck } from './passwords.ts'

/** What a gateway with lasting connections needs beyond the operations: letting people and guests in. */
export class PresenceApi {
  readonly #store: Access
  readonly #passwords = new PasswordCheck()

  constructor(store: Access) {
    this.#store = store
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

  /** `listener` tells this gateway's guests from another hub's. */
  async admitGuest(name: string, listener: string): Promise<Caller> {
    if (!this.#store.read().settings.ircGuests) {
      throw new BullpenError(
        'unauthorized',
        'This team admits no guests.',
        'Sign in by SASL or PASS; `bullpen irc` shows how.',
      )
    }
    const caller = await this.#store.write(async (tx) => findCaller(tx.db, await admitGuest(tx, name, listener)))
    if (!caller) throw unknownCredential()
    return caller
  }

  dismissGuest(guest: Caller, reason: string): Promise<void> {
    return this.#store.write((tx) => dismissGuest(tx, guest.id, reason))
  }

  renewGuests(listener: string, justOpened: boolean): Promise<void> {
    return this.#store.write((tx) => renewGuests(tx, listener, justOpened))
  }

  /** Resolves once the writes that have been asked for so far are committed or refused. */
  settled(): Promise<void> {
    return this.#store.write(async () => undefined)
  }
}
