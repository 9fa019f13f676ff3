import { OWNERS } from './audience.ts'
import type { Tx } from './scope.ts'

/** Puts who did what on the record, for an act whose own event does not say. `text` follows the name in a sentence. */
export function noteAct(tx: Tx, { name }: { name: string }, text: string): void {
  tx.emit({ type: 'act.noted', by: name, text }, OWNERS)
}
