import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { operations } from '../../../protocol/features/browsers/index.ts'
import { newSecret, revokeCredentials, storeCredential } from '../../core/credentials.ts'
import type { Feature } from '../../core/feature.ts'
import { reads, type Tx, writes } from '../../core/scope.ts'
import { listDrafts, setDrafts } from './drafts.ts'
import { AGAIN, allowsLasting, lifetimeMs, storedAs } from './gateway-api.ts'
import { pushKey, subscribe, unsubscribe } from './push.ts'

export const browsers: Feature<typeof operations> = {
  operations: {
    'push.key': writes(pushKey),
    'push.subscribe': writes(subscribe),
    'push.unsubscribe': writes(unsubscribe),
    'drafts.list': reads(listDrafts),
    'drafts.set': writes(setDrafts),
    'browsers.link': ({ caller, startId, write }) =>
      write(async (tx) => {
        if (caller.kind !== 'human') throw new BullpenError('forbidden', 'Only a person can sign a browser in.')
        if (caller.viaSession || caller.credentialHash.startsWith('browser:'))
          throw new BullpenError('forbidden', "A link needs the member's own credential.", AGAIN)
        await forgetExpired(tx, caller.id)
        const code = newSecret('bpl')
        await storeCredential(
          tx,
          caller.id,
          'link',
          storedAs('link', code, allowsLasting(tx.settings) ? null : startId),
        )
        return { code, expiresAt: isoTime(tx.now + lifetimeMs('link', tx.settings)) }
      }),

    'browsers.signOut': writes((tx, caller) => revokeCredentials(tx, caller, 'link', 'browser')),
  },
}

async function forgetExpired({ db, now, settings }: Tx, memberId: string): Promise<void> {
  for (const kind of ['link', 'browser'] as const) {
    await db
      .deleteFrom('credentials')
      .where('member_id', '=', memberId)
      .where('kind', '=', kind)
      .where('created_at', '<=', now - lifetimeMs(kind, settings))
      .execute()
  }
}
