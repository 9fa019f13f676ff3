import { homedir } from 'node:os'
import { projectRoot } from '../../config/home.ts'
import { loadProjectSettings } from '../../config/settings.ts'
import { HARNESSES, howToInstall, installedPrograms, type Known } from '../../harnesses/index.ts'
import { oneLine } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import { VERSION } from '../../protocol/core/version.ts'
import { describeBudget } from '../../protocol/features/spend/wording.ts'
import type { Input } from '../../protocol/operations.ts'
import { confirm, interruption } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { table } from '../shell/wording.ts'
import { launchFor } from './harnesses.ts'
import { inScratch, type Scratch } from './live-scratch.ts'
import { newWord, type Subject, TRIALS } from './live-trials.ts'

const NOT_TRIED = 'not tried'
const TURN_MS = 180_000
/** Eight short turns, of one or two model calls that each carry the harness's own instructions. */
const LIMITS_FOR_EACH = { tokens: 600_000, costUsd: 2 }

interface Report {
  harness: string
  version: string | null
  signIn: string | null
  trials: Record<string, { passed: boolean; why: string | null }>
}

/** Tries each harness on the person's own sign-in, and prints what can go into a bug report. */
export async function doctorLive(shell: Shell, isAgreed: boolean, only: string[] | undefined): Promise<void> {
  shell.assertPerson('spend on your sign-in')
  const root = projectRoot(shell.cwd)
  const { settings } = loadProjectSettings(shell.home, shell.env, root)
  const installed = installedPrograms({ settings, root, path: shell.env.PATH })
  const missing = only?.find((name) => !installed.some((one) => one.name === name))
  if (missing || installed.length === 0)
    throw new BullpenError(
      'harness_unavailable',
      `${missing ?? 'No harness'} is ${missing ? 'not ' : ''}installed.`,
      `${howToInstall()}.`,
    )
  const chosen = installed.filter(({ name }) => only?.includes(name) ?? true)

  const cost =
    `This gives ${chosen.map(({ title }) => title).join(', ')} ${Object.keys(TRIALS).length} short turns each, on your own sign-in. ` +
    `It stops each at ${describeBudget(LIMITS_FOR_EACH).replace(', ', ' or ')}.`
  if (!isAgreed && !shell.interactive) throw new UsageError(cost, 'Agree with --yes.')
  if (isAgreed) shell.note(cost)
  else if (!(await confirm(`${cost} Go on?`, false))) return

  const stopping = interruption()
  const reports: Report[] = []
  for (const known of chosen) {
    const version = await launchFor(known, { shell, root, settings }, (launch) =>
      HARNESSES[known.harness].version(launch),
    )
    const tried = inScratch(shell, settings, (scratch) => tryOut(scratch, known, stopping))
    reports.push({
      harness: known.title,
      version: version ?? null,
      ...(await shell.during(`Trying ${known.title}`, tried)),
    })
    stopping.throwIfAborted()
  }
  shell.result(reports, show)
  if (reports.some(({ trials }) => Object.values(trials).some(({ passed }) => !passed))) process.exitCode = 1
}

async function tryOut(scratch: Scratch, { harness, acpCommand }: Known, stopping: AbortSignal) {
  const { client, root } = scratch
  const name = 'trial'
  const spawn = (more = {}) => client.call('agents.spawn', { name, harness, acpCommand, cwd: root, ...more })
  const subject: Subject = {
    ...{ scratch, name, word: newWord() },
    ask: (text, more) => answerTo(scratch, { to: '#scratch', text: `@${name} ${text}`, ...more }, stopping),
    restart: async (changes) => void (await client.call('agents.stop', { name }).then(() => spawn(changes))),
  }
  const trials: Report['trials'] = {}
  await client.call('budgets.set', { period: 'total', limits: LIMITS_FOR_EACH })
  const started = await spawn().catch(reportable)
  let obstacle = typeof started === 'string' && started
  for (const [trial, run] of Object.entries(TRIALS)) {
    const why = obstacle || (await run(subject).catch(reportable))
    trials[trial] = { passed: !why, why: why || null }
    if (why && (trial === 'mention' || stopping.aborted)) obstacle = NOT_TRIED
  }
  return { signIn: typeof started === 'string' ? null : started.signIn, trials }
}

async function answerTo({ client }: Scratch, message: Input<'messages.send'>, stopping: AbortSignal): Promise<string> {
  const { id } = await client.call('messages.send', message)
  for (const deadline = Date.now() + TURN_MS; Date.now() < deadline; ) {
    const [delivery] = await client.call('deliveries.list', { message: id }, stopping)
    const { answer } = await client.call('messages.wait', { id, seconds: 1 }, stopping)
    if (answer) return answer.text
    if (delivery?.state === 'acked') return ''
    if (delivery?.state === 'dead' || delivery?.state === 'held') throw new BullpenError('conflict', delivery.reason)
  }
  await client.call('agents.interrupt', { name: 'trial' })
  throw new BullpenError('timeout', `It gave no answer in ${TURN_MS / 1000} s.`)
}

/** A provider's error can quote a key, an address or a path. */
function reportable(error: unknown): string {
  return oneLine(maskSecrets(explain(error)), 300)
    .replace(/\S+@\S+\.\w+|\b[\w*.-]*[\d*][\w*.-]{19,}/g, '[redacted]')
    .replaceAll(homedir(), '~')
}

function show(reports: Report[]): string {
  const rows = [
    ['version', ...reports.map(({ version }) => version)],
    ['paid for by', ...reports.map(({ signIn }) => signIn)],
    ...Object.keys(TRIALS).map((trial) => [
      trial,
      ...reports.map(({ trials }) =>
        trials[trial]?.passed ? 'ok' : trials[trial]?.why === NOT_TRIED ? NOT_TRIED : 'FAILED',
      ),
    ]),
  ]
  const failures = reports.flatMap(({ harness, trials }) =>
    Object.entries(trials).flatMap(([trial, { why }]) =>
      why && why !== NOT_TRIED ? `${harness}, ${trial}: ${why}` : [],
    ),
  )
  const heading = `Bullpen ${VERSION}, Node ${process.versions.node}, ${process.platform} ${process.arch}`
  return [heading, table(['', ...reports.map(({ harness }) => harness)], rows, ''), ...failures].join('\n')
}
