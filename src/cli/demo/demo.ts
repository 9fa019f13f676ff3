import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { offlineEnvironment } from '../../demo/offline.ts'
import { KEY_PATH, PlantedKey } from '../../demo/planted-key.ts'
import { startScriptedModel } from '../../demo/scripted-model.ts'
import { backlogStory, createShop, MILESTONE } from '../../demo/story-backlog.ts'
import { findProgram, howToInstall, KNOWN } from '../../harnesses/index.ts'
import { aborted, linkedAbort, pause } from '../../lib/signals.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Message } from '../../protocol/core/records.ts'
import { Settings } from '../../protocol/settings.ts'
import { Grants } from '../../runner/machine/grants.ts'
import { execute, exitCodeOf, start } from '../../workspace/exec/exec.ts'
import { git } from '../../workspace/git/git.ts'
import { describeObstacle, probeSandbox } from '../../workspace/sandbox/probe.ts'
import { down, up } from '../hub/background.ts'
import { showBoard } from '../milestones/wording.ts'
import { interruption } from '../shell/input.ts'
import { PACKAGE_ROOT } from '../shell/installation.ts'
import { Shell } from '../shell/shell.ts'
import { indent } from '../shell/wording.ts'
import { Audience, invitation } from './audience.ts'

const AGENTS = ['claude', 'codex'] as const
const PATIENCE_MS = 300_000
const THINKING_MS = 4000
const FAILURE_LINES = /^[>\s]*(not ok|expected:|actual:)/
const INTRODUCTION = `The model in this demo is scripted: it runs on loopback and needs no account.
Claude Code, Codex, their tools, the hub, the checks and the repository are real. All of it lives in a temporary directory.
A backlog of two issues goes through a plan, a failed check and a reviewer's finding. You see each diff before it lands.`
const SANDBOXED = `The agents' commands and the checks run in a sandbox.
The demo has planted a made-up key at ${KEY_PATH} in its temporary home, and a worker will try to read it.`
const UNATTENDED = 'Nobody is at a terminal to ask, so the demo gives the approvals by itself, and runs at full speed.'
const CONSENTED = `The demo does without, since all the code that its scripted model writes is fixed in advance.
It has consented to that for its temporary project only. Your own projects would ask you first.`

export async function demo(shell: Shell): Promise<void> {
  const path = await pathWithHarnesses(shell)
  const { interactive } = shell
  const { signal, abort } = linkedAbort(interruption(), interactive ? undefined : AbortSignal.timeout(PATIENCE_MS))
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-demo-')))
  const root = join(directory, 'shop')
  const key = new PlantedKey()
  const model = await startScriptedModel(
    key.watch(backlogStory(() => pause(interactive ? THINKING_MS : 0, signal), key)),
  )
  const env = {
    ...offlineEnvironment(directory, model.url, path),
    BULLPEN_HOME: join(directory, 'bullpen'),
    BULLPEN_SUPERVISION: 'rules',
    BULLPEN_KEEP_AWAKE: 'false',
    BULLPEN_LOCAL_POLL_SECONDS: '0.5',
  }
  const team = new Shell(env, shell.json, [])
  const audience = interactive ? new Audience(team, abort) : undefined
  try {
    shell.say(`${INTRODUCTION}\n`)
    await createShop(root, env)
    const hub = await up(team, { port: 0, ircPort: 0 })
    const sandboxed = await sandboxOrConsent(team, root)
    if (sandboxed) key.plant(join(directory, 'home'))
    shell.say(audience ? await invitation(team, hub) : UNATTENDED)
    shell.say(`\n$ bullpen milestone start ${MILESTONE} --backlog BACKLOG.md`)
    const played = await play(team, root, audience, signal)
    if (!audience && played?.milestone.status !== 'completed')
      throw new BullpenError('timeout', 'The demo ended before its milestone did.', played?.milestone.detail)
    if (key.hasLeaked) throw new BullpenError('internal', 'The sandbox did not hide the planted key from the model.')
    if (!played) return
    const log = await git(root, 'log', '--first-parent', '--format=%h %s')
    const passedAfter =
      (await execute('npm', ['test'], { cwd: root, env, timeoutSeconds: PATIENCE_MS / 1000 })).code === 0
    if (!passedAfter) throw new BullpenError('internal', 'The milestone is over, but the tests fail on main.')
    shell.result(
      { model: 'scripted', approvedBy: audience ? 'person' : 'demo', sandboxed, passedAfter, ...played },
      () =>
        [
          `\n$ bullpen milestone status\n${showBoard(played.milestone)}`,
          `$ git log\n${log}`,
          'Run once more by the demo itself, the tests pass on main.',
          ...(sandboxed ? ['The planted key was in no request to the model.'] : []),
        ].join('\n\n'),
    )
    if (audience) await Promise.race([audience.linger(), aborted(signal)])
  } finally {
    audience?.close()
    abort()
    await down(team)
    await model.close()
    rmSync(directory, { recursive: true, force: true })
  }
}

/** Says whether the checks will be sandboxed. The demo's code is fixed, so it may consent for its own throwaway project. */
async function sandboxOrConsent(team: Shell, root: string): Promise<boolean> {
  const obstacle = await probeSandbox(team.env)
  if (obstacle) await team.call('grants.add', { root, grant: Grants.consent() })
  team.say(obstacle ? `${describeObstacle(obstacle)}\n${CONSENTED}\n` : `${SANDBOXED}\n`)
  return !obstacle
}

/** Starts the milestone, and prints its channels until it is over. Gives nothing if the signal aborts first. */
async function play(team: Shell, cwd: string, audience: Audience | undefined, signal: AbortSignal) {
  const client = await team.client()
  const { seq } = await client.call('hub.info', {})
  const { id } = await client.call('milestones.start', {
    name: MILESTONE,
    cwd,
    harness: 'claude',
    reviewerHarness: 'codex',
  })
  const messages: Message[] = []
  let shown: Message | undefined
  for await (const event of client.events({ after: seq, signal })) {
    if (event.type === 'message.posted' && event.message.channel) {
      // News of an issue is posted in its own channel and again in the leads'.
      if (event.message.text !== shown?.text) {
        show(team, event.message, shown)
        shown = event.message
      }
      messages.push(event.message)
      audience?.follow(event.message.channel)
    } else if (event.type === 'approval.opened') {
      const { approval } = event
      team.say(`\nApproval ${approval.id}: ${approval.summary}\n${indent(approval.detail.trimEnd())}`)
      if (audience) audience.ask(approval)
      else if (approval.judgement === 'plan' || approval.judgement === 'merge') {
        await client.call('approvals.answer', { id: approval.id, allow: true })
        team.say('>>> The demo approves this by itself.')
      } else throw new BullpenError('internal', `The demo has gone off its script: ${approval.summary}`)
    } else if (event.type === 'approval.closed') audience?.settle(event.approval)
    else if (event.type === 'workflow.changed') {
      const milestone = await client.call('milestones.get', { id })
      // The hub may be ahead of what has been printed.
      const isTold = Date.parse(event.at) >= Date.parse(milestone.updatedAt)
      if (!milestone.active && isTold) return { milestone, messages }
    }
  }
  return undefined
}

/** Of a failed check's output, only the lines that say what failed. */
function show(team: Shell, { channel, author, text, details }: Message, last: Message | undefined): void {
  if (channel !== last?.channel) team.say(`\n${channel}`)
  const lines = details?.split('\n') ?? []
  const failure = lines.filter((line) => FAILURE_LINES.test(line))
  const more = (failure.length > 0 ? failure : lines).filter(Boolean).map((line) => `\n      ${line.trim()}`)
  team.say(`  <${author}> ${text.replaceAll('\n', '\n      ')}${more.join('')}`)
}

/** A checkout can fetch the versions that the tests use. An installed package relies on the user's own. */
async function pathWithHarnesses(shell: Shell): Promise<string> {
  const ensure = join(PACKAGE_ROOT, 'scripts', 'ensure.mjs')
  const path = [join(PACKAGE_ROOT, 'test', 'harnesses', 'node_modules', '.bin'), shell.env.PATH].join(delimiter)
  const hasBoth = () =>
    AGENTS.every((name) => findProgram(name, { settings: Settings.parse({}), path, root: PACKAGE_ROOT }))
  if (!hasBoth() && existsSync(ensure))
    await exitCodeOf(start(process.execPath, [ensure, 'harnesses'], { env: process.env, stdio: ['ignore', 2, 2] }))
  if (hasBoth()) return path
  throw new BullpenError(
    'harness_unavailable',
    'The demo needs Claude Code and Codex, though no account for either.',
    `${howToInstall(KNOWN.filter(({ name }) => AGENTS.some((agent) => agent === name)))}.`,
  )
}
