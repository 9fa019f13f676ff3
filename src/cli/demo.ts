import { spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { offlineEnvironment } from '../demo/offline.ts'
import { startScriptedModel } from '../demo/scripted-model.ts'
import { CHANNEL, createRepository, REQUEST, story } from '../demo/story.ts'
import { findProgram, howToInstall, KNOWN } from '../harnesses/index.ts'
import { BullpenError } from '../protocol/errors.ts'
import type { Message } from '../protocol/records.ts'
import { Settings } from '../protocol/settings.ts'
import { linkedAbort } from '../protocol/signals.ts'
import { down, up } from './background.ts'
import { interruption } from './input.ts'
import { Shell } from './shell.ts'
import { showMessage } from './wording.ts'

const AGENTS = ['claude', 'codex'] as const
const PATIENCE_MS = 120_000
const INTRODUCTION = `The model in this demo is scripted: it runs on loopback and needs no account.
Claude Code, Codex, their tools, the hub and the repository are real. All of it lives in a temporary directory.`

export async function demo(shell: Shell): Promise<void> {
  const path = pathWithHarnesses(shell)
  const interrupted = interruption()
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-demo-')))
  const root = join(directory, 'shop')
  const model = await startScriptedModel(story(root))
  const env = {
    ...offlineEnvironment(directory, model.url, path),
    BULLPEN_HOME: join(directory, 'bullpen'),
    BULLPEN_SUPERVISION: 'rules',
  }
  const team = new Shell(env, shell.json, [])
  const testsPass = () => spawnSync('npm', ['test'], { cwd: root, env }).status === 0
  try {
    shell.say(`${INTRODUCTION}\n`)
    createRepository(root, env)
    const passedBefore = testsPass()
    shell.say(`The repository's test ${passedBefore ? 'passes' : 'fails'}. Starting a hub and two agents…\n`)
    await up(team, { port: 0, ircPort: 0 })
    await Promise.all(AGENTS.map((name) => team.call('agents.spawn', { name, harness: name, cwd: root })))

    const messages = await converse(team, interrupted)
    await showWork(team)
    if (!testsPass()) throw new BullpenError('internal', 'The agents finished, but the test still fails.')
    shell.result(
      { model: 'scripted', passedBefore, passedAfter: true, messages },
      () => '\nRun once more by the demo itself, the test passes.',
    )
  } finally {
    await down(team)
    await model.close()
    rmSync(directory, { recursive: true, force: true })
  }
}

/** Asks for the fix, and prints the channel until the answer comes. */
async function converse(team: Shell, interrupted: AbortSignal): Promise<Message[]> {
  const client = await team.client()
  const { signal, abort } = linkedAbort(interrupted, AbortSignal.timeout(PATIENCE_MS))
  const { seq } = await client.call('hub.info', {})
  const { id } = await client.call('messages.send', { to: CHANNEL, text: REQUEST })
  const messages: Message[] = []
  for await (const event of client.events({ after: seq, signal })) {
    if (event.type !== 'message.posted') continue
    messages.push(event.message)
    team.say(showMessage(event.message))
    if (event.message.replyTo === id) abort()
  }
  if (messages.at(-1)?.replyTo === id) return messages
  throw new BullpenError('timeout', 'The demo ended before the agents had answered.')
}

async function showWork(team: Shell): Promise<void> {
  team.say('\nWhat they did, as `bullpen tail` shows it:')
  for (const agent of AGENTS) {
    const entries = await team.call('activity.list', { agent, limit: 100 })
    for (const { text } of entries.filter(({ kind }) => kind === 'tool')) team.say(`    ${agent}: ${text}`)
  }
}

/** A checkout can fetch the versions that the tests use. An installed package relies on the user's own. */
function pathWithHarnesses(shell: Shell): string {
  const checkout = fileURLToPath(new URL('../..', import.meta.url))
  const ensure = join(checkout, 'scripts', 'ensure.mjs')
  const path = [join(checkout, 'test', 'harnesses', 'node_modules', '.bin'), shell.env.PATH].join(delimiter)
  const hasBoth = () =>
    AGENTS.every((name) => findProgram(name, { settings: Settings.parse({}), path, root: checkout }))
  if (!hasBoth() && existsSync(ensure)) spawnSync(process.execPath, [ensure, 'harnesses'], { stdio: ['ignore', 2, 2] })
  if (hasBoth()) return path
  throw new BullpenError(
    'harness_unavailable',
    'The demo needs Claude Code and Codex, though no account for either.',
    `${howToInstall(KNOWN.filter(({ name }) => AGENTS.some((agent) => agent === name)))}.`,
  )
}
