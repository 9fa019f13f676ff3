import { Phones } from '../../hub/features/notices/gateway-api.ts'
import type { Gateway } from '../gateway.ts'
import { repeating } from '../repeating.ts'
import type { Pusher } from './pusher.ts'

export const push: Gateway = {
  async start(context) {
    const phones = context.hub.gatewayApi(Phones)
    let pusher: Pusher | undefined
    return repeating(context, 'pushing', async (signal) => {
      const all = context.hub.runsJobs ? await phones.list() : []
      if (all.length === 0) return
      pusher ??= new (await import('./pusher.ts')).Pusher(context, signal)
      await pusher.tell(all)
    })
  },
}
