import type { Home } from '../config/home.ts'
import type { Flags } from '../config/settings.ts'
import { readTextFile } from '../config/text-file.ts'
import type { Addresses } from '../gateways/gateway.ts'
import { orUndefined } from '../lib/or-undefined.ts'
import { isRunning } from '../lib/pid.ts'

export interface ServeFlags extends Flags {
  runner?: boolean
  logFile?: string
}

/** What a running hub leaves in its home for commands to find it by. */
export interface HubAddress extends Addresses {
  pid: number
  /** Tells the hub from a later process with the same pid. */
  startedAt: string
  version: string
  /** What it was started with, for `restart`. */
  flags: ServeFlags
}

/** The address of this home's hub, unless its process is gone: another program may have that port by now. */
export function readHubAddress(home: Home): HubAddress | undefined {
  const address = orUndefined(() => JSON.parse(readTextFile(home.hubAddress) ?? '') as HubAddress | null)
  return address && isRunning(address.pid) ? address : undefined
}

/** A URL leaves out its scheme's usual port. */
export function portOf(url: string): number {
  return Number(new URL(url).port || (url.startsWith('https:') ? 443 : 80))
}
