import { randomBytes } from 'node:crypto'
import { BullpenError } from '../../protocol/core/errors.ts'

/** Ids made from the log's numbers are short to type, and order as their things were made. */
export function numbered(prefix: string, noun: string) {
  const shape = new RegExp(`^${prefix}(\\d{1,15})$`)
  return {
    format: (seq: number) => `${prefix}${seq}`,
    formatOrNull: (seq: number | null) => (seq === null ? null : `${prefix}${seq}`),
    matches: (id: string) => shape.test(id),
    missing: (id: string) => new BullpenError('not_found', `No ${noun} with the id "${id}".`),
    parse(id: string): number {
      const digits = shape.exec(id)?.[1]
      if (digits) return Number(digits)
      throw new BullpenError('not_found', `No ${noun} with the id "${id}".`, `Such an id looks like ${prefix}12.`)
    },
  }
}

export const messageId = numbered('m', 'message')
export const threadId = numbered('t', 'thread')
export const deliveryId = numbered('d', 'delivery')
export const turnId = numbered('turn', 'turn')
export const callId = numbered('call', 'host call')
export const activityId = numbered('a', 'activity entry')

/** No name holds a dot, so an id is never mistaken for one. */
export function randomId(prefix: string): string {
  return `${prefix}.${randomBytes(9).toString('hex')}`
}
