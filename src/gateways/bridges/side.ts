import type { Hub } from '../../hub/core/hub.ts'
import type { Bridges } from '../../hub/features/bridges/gateway-api.ts'
import type { ChatService } from '../../protocol/features/bridges/index.ts'
import type { Service } from './service.ts'

/** One bridge's two sides. */
export interface Sides {
  name: ChatService
  service: Service
  hub: Hub
  bridges: Bridges
}
