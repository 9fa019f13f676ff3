import { kept } from '../../lib/maps.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Call, Scope } from './scope.ts'

const KEPT_MS = 3_600_000
/** These hold a credential, which the store must not. */
const HOLDS_A_SECRET = /"(token|invite|code|secret)":"/

/** Makes a call act once, however often it comes with the same key. A repeat gets the first result. */
export class RequestKeys {
  readonly #running = new Map<string, Promise<unknown>>()

  run(call: Call, key: string, handle: (call: Call) => Promise<unknown>): Promise<unknown> {
    const id = `${call.caller.id} ${key}`
    return kept(this.#running, id, () => once(call, key, handle).finally(() => this.#running.delete(id)))
  }
}

async function once(call: Call, key: string, handle: (call: Call) => Promise<unknown>): Promise<unknown> {
  const member_id = call.caller.id
  const find = ({ db }: Scope) =>
    db
      .selectFrom('request_keys')
      .select('result')
      .where('member_id', '=', member_id)
      .where('key', '=', key)
      .executeTakeFirst()
  const repeated = () =>
    new BullpenError(
      'conflict',
      'The hub has had this request already, and its answer was lost.',
      'Look at what came of it before you ask again.',
    )
  const known = await find(call.read())
  if (known?.result) return JSON.parse(known.result)
  if (known) throw repeated()

  // The key goes in with the first write, so that no crash can come between the two.
  let isMarked = false
  let isMarking = false
  const write: Call['write'] = async (work) => {
    const isFirst = !isMarked && !isMarking
    isMarking ||= isFirst
    const result = await call
      .write(async (tx) => {
        if (isFirst && (await find(tx))) throw repeated()
        if (isFirst) {
          await tx.db
            .deleteFrom('request_keys')
            .where('at', '<', tx.now - KEPT_MS)
            .execute()
          await tx.db.insertInto('request_keys').values({ member_id, key, result: null, at: tx.now }).execute()
        }
        return work(tx)
      })
      .finally(() => {
        if (isFirst) isMarking = false
      })
    isMarked ||= isFirst
    return result
  }
  const settle = (result: string | undefined) =>
    call
      .write(async ({ db }) => {
        if (result === undefined)
          await db.deleteFrom('request_keys').where('member_id', '=', member_id).where('key', '=', key).execute()
        else if (!HOLDS_A_SECRET.test(result))
          await db
            .updateTable('request_keys')
            .set({ result })
            .where('member_id', '=', member_id)
            .where('key', '=', key)
            .execute()
      })
      .catch(() => undefined)

  let json: string | undefined
  try {
    const result = (await handle({ ...call, write })) ?? {}
    json = JSON.stringify(result)
    return result
  } finally {
    if (isMarked) await settle(json)
  }
}
