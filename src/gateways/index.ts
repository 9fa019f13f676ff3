import { bridges } from './bridges/index.ts'
import type { Gateway } from './gateway.ts'
import { http } from './http/index.ts'
import { irc } from './irc/index.ts'
import { mcp } from './mcp/index.ts'
import { push } from './push/index.ts'
import { webhooks } from './webhooks/index.ts'

/** In the order in which they start. */
export const GATEWAYS: Gateway[] = [http, mcp, irc, webhooks, push, bridges]
