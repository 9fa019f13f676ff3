import { writeFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { isTemporary } from '../../client/client.ts'
import { checkoutRoot } from '../../config/home.ts'
import { linkedAbort, pause } from '../../lib/signals.ts'
import { oneLine } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import type { Message } from '../../protocol/core/records.ts'
import { howToEnd, markdownReport } from '../../protocol/features/runs/report.ts'
import type { Run } from '../../protocol/features/runs/run.ts'
import type { Wait } from '../../protocol/features/workflows/wait.ts'
import { assertNotDiverted } from '../../workspace/opened.ts'
import { realPath } from '../../workspace/paths.ts'
import { OfferNotices } from '../approvals/offer-notices.ts'
import type { Shell } from '../shell/shell.ts'
import { when } from '../shell/wording.ts'
import { showReport, showSettings } from './wording.ts'

/** Agents' activity makes no events, so it has to be asked for. */
const POLL_MS = 1000
const HUB_PATIENCE_MS = 15_000

export interface Watching {
  /** Aborts on Ctrl-C. */
  signal: AbortSignal
  /** What Ctrl-C means. */
  onAbort: 'interrupt' | 'leave'
  /** The last message that is not to be shown. */
  after?: string | undefined
  report?: string | undefined
  /** Only say how it is set, and leave it running. */
  detach?: boolean | undefined
}

/** Shows a run's settings, its thread and its worker's tool calls until it stops, and then its report. */
export async function watchRun(shell: Shell, run: Run, watching: Watching): Promise<void> {
  const { signal, onAbort, after, report, detach } = watching
  shell.say(showSettings(run))
  if (detach)
    return shell.result(run, () => `It goes on without this terminal. To watch: \`bullpen attach ${run.id}\`.`)
  const progress = new Progress(shell, run, after)
  const ending = linkedAbort(signal)
  const stopSteering = shell.interactive && run.active ? steer(shell, run, onAbort) : undefined
  let latest: Run
  try {
    latest = await progress.follow(ending.signal)
  } finally {
    ending.abort()
    stopSteering?.()
  }
  if (latest.active && onAbort === 'leave') {
    return shell.result(latest, () => `The run goes on. To stop it: \`bullpen runs interrupt ${run.id}\`.`)
  }
  if (latest.active) {
    shell.note('Interrupting the run.')
    latest = await shell.call('runs.interrupt', { id: run.id })
  }
  shell.say('')
  conclude(shell, latest, report)
}

/** Only a run that has completed is a success. */
export function conclude(shell: Shell, run: Run, report?: string): void {
  shell.result(run, showReport)
  process.exitCode = run.status === 'completed' ? 0 : 1
  try {
    if (!report) return
    assertNotDiverted(shell.path(report), checkoutRoot(realPath(shell.cwd)))
    writeFileSync(shell.path(report), `${markdownReport(run)}\n`)
  } catch (error) {
    shell.warn([`The report was not written: ${explain(error)}. \`bullpen runs show ${run.id} --markdown\` prints it.`])
  }
}

function steer(shell: Shell, { threadId }: Run, onAbort: Watching['onAbort']): () => void {
  shell.note(`Type a line to steer the run. Ctrl-C ${onAbort === 'leave' ? 'leaves it running' : 'interrupts it'}.\n`)
  const lines = createInterface({ input: process.stdin, terminal: false }).on('line', (text) => {
    if (text.trim() === '') return
    shell
      .call('messages.send', { to: threadId, text })
      .catch((error: unknown) => shell.note(`Not sent: ${explain(error)}`))
  })
  return () => lines.close()
}

class Progress {
  readonly #shell: Shell
  readonly #run: Run
  readonly #offers: OfferNotices
  readonly #since = new Date().toISOString()
  #lastMessage: string | undefined
  #lastActivity: string | undefined
  #waitingFor: string | null = null

  constructor(shell: Shell, run: Run, after: string | undefined) {
    this.#shell = shell
    this.#run = run
    this.#offers = new OfferNotices(shell)
    this.#lastMessage = after
  }

  async follow(signal: AbortSignal): Promise<Run> {
    let nap = new AbortController()
    const listening = async () => {
      for await (const event of (await this.#shell.client()).events({ signal })) {
        if (event.type === 'workflow.changed' && event.workflowId === this.#run.id) nap.abort()
      }
    }
    listening().catch(() => undefined)
    signal.addEventListener('abort', () => nap.abort())

    for (let heardAtMs = Date.now(); ; await pause(POLL_MS, nap.signal)) {
      nap = new AbortController()
      try {
        const run = await this.#look()
        if (!run.active || signal.aborted) return run
        heardAtMs = Date.now()
      } catch (error) {
        if (!isTemporary(error)) throw error
        if (!signal.aborted && Date.now() - heardAtMs < HUB_PATIENCE_MS) continue
        const hint = `The run is kept, and goes on with the hub: \`bullpen resume --run ${this.#run.id}\`.`
        throw new BullpenError('unreachable', 'The hub has gone away.', hint)
      }
    }
  }

  /** The run is read first, so that the thread is shown to its end when it has stopped. */
  async #look(): Promise<Run> {
    const shell = this.#shell
    const run = await shell.call('runs.get', { id: this.#run.id })
    const messages = await shell.call('messages.list', {
      in: run.threadId,
      after: this.#lastMessage,
      limit: LIMITS.listItems,
    })
    this.#lastMessage = messages.at(-1)?.id ?? this.#lastMessage
    const said = messages.filter(({ title }) => title === null).map((one) => ({ at: one.createdAt, text: lineOf(one) }))
    const lines = [...said, ...(await this.#toolCalls(run))].sort((a, b) => a.at.localeCompare(b.at))
    for (const { at, text } of lines) shell.say(`${when(at)}  ${text.replaceAll('\n', '\n         ')}`)
    const isOfProject = (root: string | null) => `${run.checkout}/`.startsWith(`${root}/`)
    if (run.active)
      await this.#offers.show(({ id, root }) => run.waits.some((wait) => wait.id === id) || isOfProject(root))
    const [wait] = run.waits
    if (wait && wait.words !== this.#waitingFor) shell.say(await this.#describeWait(wait))
    this.#waitingFor = run.waitingFor
    return run
  }

  async #toolCalls({ settings }: Run): Promise<{ at: string; text: string }[]> {
    const wanted = { agent: settings.worker.name, after: this.#lastActivity }
    // The worker may not have been made yet, and only owners see what it does.
    const entries = await this.#shell.call('activity.list', wanted).catch(() => [])
    this.#lastActivity = entries.at(-1)?.id ?? this.#lastActivity
    const calls = entries.filter(({ kind, at }) => kind === 'tool' && at >= this.#since)
    return calls.map(({ at, text }) => ({ at, text: `  > ${oneLine(text, 110)}` }))
  }

  async #describeWait(wait: Wait): Promise<string> {
    const approvals = await this.#shell.call('approvals.list', {}).catch(() => [])
    const approval = approvals.find(({ id }) => id === wait.id)
    if (!approval) return [`Waiting: ${wait.words}`, howToEnd(wait)].filter(Boolean).join('. ')
    const { id, agent, summary, offer } = approval
    const cause = offer ? 'a command cannot go on until you decide' : `${agent} asks for ${oneLine(summary, 200)}`
    return `Waiting: ${cause}. Answer with \`bullpen approve ${id}\` or \`bullpen deny ${id}\`.`
  }
}

function lineOf({ author, authorKind, text }: Message): string {
  return authorKind === 'service' ? text : `${author}: ${text}`
}
