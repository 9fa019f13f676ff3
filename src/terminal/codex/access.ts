import type { Circumstances } from '../../harnesses/codex/requests.ts'
import type { Rights } from '../../protocol/core/fields.ts'

/** What a terminal's turns may do. */
export interface Access {
  /** Those of the running turn, for judging its requests. */
  readonly circumstances: Circumstances
  /** Starts a woken turn, by calling `start` with the settings that hold it to these rights. */
  wake(threadId: string, rights: Rights, start: (settings: object) => Promise<unknown>): Promise<void>
  /** Whether the thread's former settings have to be put back after a read-only turn, to which they would stick. */
  readonly needsRestoring: boolean
  /** A turn that we did not start is running. */
  onTurn?(): Promise<void>
}

/** A person's own session, where their settings alone decide. `readOnly` are those of a turn that may change nothing. */
export function personsAccess(readOnly: object = { sandboxPolicy: { type: 'readOnly' } }): Access {
  return {
    circumstances: { rights: 'write', asksAlways: true, shell: undefined },
    needsRestoring: true,
    async wake(_, rights, start) {
      await start(rights === 'read' ? { approvalPolicy: 'never', ...readOnly } : {})
    },
  }
}
