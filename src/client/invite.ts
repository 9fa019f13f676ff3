import type { Redeemed, Redemption } from '../protocol/core/operations/machines.ts'
import { LONGEST_CALL_MS, verdictOn } from './http-transport.ts'
import { HubList } from './hub-list.ts'
import { request, resultOf } from './request.ts'

const CONNECT_MS = 10_000

/**
 * Exchanges an invite's code for a credential.
 *
 * @example
 * const { token } = await redeemInvite('https://hub.example.com', { code })
 */
export function redeemInvite(url: string | readonly string[], redemption: Redemption): Promise<Redeemed> {
  const post = {
    method: 'POST',
    path: 'v1/invites.redeem',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(redemption),
    connectMs: CONNECT_MS,
    silenceMs: LONGEST_CALL_MS,
  }
  return new HubList(url).inTurn(
    async (hub) => (await resultOf(hub, await request(hub, post))) as Redeemed,
    (error) => verdictOn(error, false),
  )
}
