import { Client } from '../../../client/client.ts'
import { explain } from '../../../protocol/core/errors.ts'
import { LiveTeam } from '../../model/live-team.ts'
import { type Readable, Store } from '../../model/store.ts'
import { browserDrafts, forgetDrafts } from '../hub/drafts.ts'
import { forgetKey, onKeyChange, signIn, storedKey, takeCode } from '../hub/sign-in.ts'
import { browserTransport } from '../hub/transport.ts'

export type Visit =
  | { state: 'arriving' }
  | { state: 'inside'; team: LiveTeam; signOut(): Promise<void> }
  | { state: 'outside'; why?: string }

/** Follows this browser in and out: by a link, by signing out here or in another tab, or by the hub's refusal. */
export function visit(): Readable<Visit> {
  const store = new Store<Visit>({ state: 'arriving' })
  const become = (next: Visit) => {
    const last = store.snapshot()
    if (last.state === 'inside') last.team.close()
    store.update(() => next)
  }

  function enter(key: string | undefined, why?: string) {
    if (!key) return become({ state: 'outside', why })
    const leave = (reason?: string) => {
      forgetKey(key)
      if (store.snapshot() === inside) become({ state: 'outside', why: reason })
    }
    let refusal: string | undefined =
      why ?? 'This browser has been signed out, its sign-in has expired, or the hub has restarted.'
    const team = new LiveTeam(new Client(browserTransport(key, () => leave(refusal))), { drafts: browserDrafts() })
    const signOut = async () => {
      refusal = undefined
      await team.client.call('credentials.revoke', {})
      leave()
      forgetDrafts()
    }
    const inside: Visit = { state: 'inside', team, signOut }
    become(inside)
  }

  /** A link that has been used does not lock out a browser that is still signed in. */
  const redeem = (code: string) => signIn(code).then(enter, (error) => enter(storedKey(), explain(error)))

  const code = takeCode()
  if (code) void redeem(code)
  else enter(storedKey())
  addEventListener('hashchange', () => {
    const pasted = takeCode()
    if (pasted) void redeem(pasted)
  })
  onKeyChange(() => enter(storedKey()))
  return store
}
