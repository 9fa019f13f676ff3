import { hasCode } from '../../protocol/core/errors.ts'
import type { WorkflowCall, WorkflowKind } from '../../protocol/features/workflows/workflow.ts'
import type { HubCall } from '../../runner/core/hub-call.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { Link } from './link.ts'

/** What a driver is given when it takes a workflow. */
export interface Taken {
  link: Link
  /** Calls as the runner, for the little that is about its disk, such as memory. */
  asRunner: HubCall
  threadId: string
  setup: unknown
  /** The last checkpoint, or null if there is none. */
  state: unknown
}

/** The code of one kind of workflow. */
export interface WorkflowCode {
  /** Drives it until it rests or ends, or until its link closes. */
  drive(machine: Machine, taken: Taken): Promise<void>
  /** Answers a host call. */
  answer(machine: Machine, action: string, input: unknown): Promise<unknown>
}

/** Each kind is loaded when it is first needed, so that an idle hub holds none of it. */
export type Kinds = Record<WorkflowKind, () => Promise<WorkflowCode>>

/** Keeps one driver going for each active workflow of a runner. */
export class Drivers {
  readonly #machine: Machine
  readonly #kinds: Kinds
  readonly #stopping = new AbortController()
  readonly #driving = new Map<string, Promise<void>>()

  constructor(machine: Machine, kinds: Kinds) {
    this.#machine = machine
    this.#kinds = kinds
  }

  /** Takes up whatever lacks a driver. Safe to call at any time; `hub` calls as the runner. */
  async look(hub: HubCall, hostId: string): Promise<void> {
    for (const { id, kind } of await hub('workflows.list', { hostId })) {
      if (this.#driving.has(id) || this.#stopping.signal.aborted) continue
      const driven = this.#drive(hub, hostId, id, kind).then(
        async () => {
          this.#driving.delete(id)
          // It may have been resumed while its driver was leaving.
          if (!this.#stopping.signal.aborted) await this.look(hub, hostId).catch(() => undefined)
        },
        (error: unknown) => {
          // The next heartbeat tries again.
          this.#driving.delete(id)
          if (this.#stopping.signal.aborted || hasCode(error, 'unauthorized')) return
          this.#machine.log.error({ err: error, workflow: id }, 'a driver failed')
        },
      )
      this.#driving.set(id, driven)
    }
  }

  async answer({ workflow, action, input }: WorkflowCall): Promise<unknown> {
    return (await this.#kinds[workflow]()).answer(this.#machine, action, input)
  }

  /** The workflows stay active, and go on from their checkpoints at the next start. */
  async stop(): Promise<void> {
    this.#stopping.abort()
    await Promise.all(this.#driving.values())
  }

  async #drive(hub: HubCall, hostId: string, id: string, kind: WorkflowKind): Promise<void> {
    const code = await this.#kinds[kind]()
    const taken = await hub('workflows.take', { hostId, id }).catch((error: unknown) => {
      // It has stopped since the list was made.
      if (!hasCode(error, 'conflict')) throw error
    })
    if (!taken) return
    const link = await Link.open(this.#machine.connect(taken.token), id, this.#stopping.signal)
    await code.drive(this.#machine, { link, asRunner: hub, ...taken }).finally(link.close)
  }
}
