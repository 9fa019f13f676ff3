import { Client } from '../../../client/client.ts'
import { explain } from '../../../protocol/core/errors.ts'
import { unsentIn } from '../../model/drafts.ts'
import { LiveTeam } from '../../model/live-team.ts'
import { type Readable, Store } from '../../model/store.ts'
import { browserDrafts, forgetDrafts } from '../hub/drafts.ts'
import { forgetKey, keepPlace, onKeyChange, signIn, storedKey, takeCode } from '../hub/sign-in.ts'
import { browserTransport } from '../hub/transport.ts'

export type Visit =
  | { state: 'arriving' }
  | { state: 'inside'; team: LiveTeam; signOut(): Promise<void> }
  | { state: 'outside'; why?: string; unsent?: [purpose: string, text: string][] }

/** Follows this browser in and out: by a link, by signing out here or in another tab, or by the hub's refusal. */
export function visit(): Readable<Visit> {
  const store = new Store<Visit>({ state: 'arriving' })
  const become = (next: Visit) => {
    const last = store.snapshot()
    if (last.state === 'inside') last.team.close()
    store.update(() => next)
  }

  let entering: symbol | undefined

  async function enter(key: string | undefined, why?: string) {
    const own = Symbol('visit')
    entering = own
    // Where someone was when they signed out is no business of the next person.
    if (!key && store.snapshot().state === 'arriving') keepPlace()
    if (!key) return become({ state: 'outside', why })
    become({ state: 'arriving' })
    let refusal: string | undefined =
      why ?? 'This browser has been signed out, its sign-in has expired, or the hub has restarted.'
    let team: LiveTeam | undefined
    const leave = (wasAway = false) => {
      forgetKey(key)
      if (entering !== own) return
      entering = undefined
      if (!team) keepPlace()
      const state = team?.snapshot()
      // After an outage the hub has restarted, and lacks what was typed meanwhile. Otherwise someone else may be next.
      const isRestart = wasAway && state !== undefined
      if (state?.me && !isRestart) forgetDrafts(state.me.id)
      become({ state: 'outside', why: refusal, unsent: isRestart ? unsentIn(state) : [] })
    }
    const client = new Client(browserTransport(key, leave))
    const signOut = async () => {
      refusal = undefined
      await client.call('credentials.revoke', {})
      leave()
    }
    try {
      const [{ me }, inHub] = await Promise.all([client.persist('hub.info', {}), client.persist('drafts.list', {})])
      if (entering !== own) return
      team = new LiveTeam(client, { drafts: browserDrafts(client, me.id, inHub) })
      become({ state: 'inside', team, signOut })
    } catch (error) {
      if (entering === own) become({ state: 'outside', why: explain(error) })
    }
  }

  /** A link that has been used does not lock out a browser that is still signed in. */
  const redeem = (code: string) => signIn(code).then(enter, (error) => enter(storedKey(), explain(error)))

  const code = takeCode()
  if (code) void redeem(code)
  else void enter(storedKey())
  addEventListener('hashchange', () => {
    const pasted = takeCode()
    if (pasted) void redeem(pasted)
  })
  onKeyChange(() => enter(storedKey()))
  return store
}
