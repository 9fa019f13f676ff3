import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { Client } from '../../src/client/client.ts'
import { homePaths, prepareHome } from '../../src/config/home.ts'
import { inProcessTransport } from '../../src/gateways/in-process.ts'
import type { Harness, SessionOptions } from '../../src/harnesses/harness.ts'
import { HARNESSES } from '../../src/harnesses/index.ts'
import { startLocalRunner } from '../../src/server/local-runner.ts'
import { writeFiles } from './files.ts'

const REAL_HARNESSES = { ...HARNESSES }

export interface PuppetTurn {
  agent: string
  cwd: string
  prompt: string
  rights: string
  sessionId: string
  /** What has been steered into the turn so far. */
  steers: string[]
  /** What the harness was told to hold the agent to. */
  limits: Pick<SessionOptions, 'sandbox' | 'secretPaths'>
  write(files: Record<string, string>): void
  /** The credential with which it calls the team's tools. */
  token: string
}

/** An answer is text, an object to be given as JSON, or an Error to fail with. */
export type Play = (turn: PuppetTurn) => unknown

/** A harness that is a function in this process: for what a workflow does between turns, not for what happens in one. */
function puppet(play: Play): Harness {
  return {
    title: 'Puppet',
    installCommand: '',
    locate: REAL_HARNESSES.claude.locate,
    takesSkills: () => false,
    check: async () => {},
    async open({ cwd, instructions, resume, onEvent, sandbox, secretPaths, teamServer }) {
      const agent = /You are @([\w-]+)/.exec(instructions)?.[1] ?? ''
      const sessionId = resume ?? randomUUID()
      let steers: string[] = []
      let emit = onEvent
      const answer = async (prompt: string, rights: string) => {
        const said = await play({
          agent,
          cwd,
          prompt,
          rights,
          sessionId,
          steers,
          token: teamServer.token,
          limits: { sandbox, secretPaths },
          write: (files) => writeFiles(cwd, files),
        })
        const text = typeof said === 'string' ? said : JSON.stringify(said)
        const usage = { inputTokens: 90, outputTokens: 10, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: null }
        emit({ type: 'usage', usage, model: null })
        const outcome = said instanceof Error ? { kind: 'failed', error: said.message } : { kind: 'completed', text }
        emit({ type: 'turn-ended', outcome, more: false })
      }
      return {
        id: sessionId,
        pid: process.pid,
        resumed: resume !== undefined,
        start({ id, text }, rights) {
          steers = []
          emit({ type: 'received', promptId: id })
          void answer(text, rights)
        },
        steer({ id, text }) {
          steers.push(text)
          emit({ type: 'received', promptId: id })
        },
        interrupt: () => emit({ type: 'turn-ended', outcome: { kind: 'interrupted' }, more: false }),
        answer() {},
        compact: async () => emit({ type: 'compacted' }),
        async close() {
          emit = () => {}
        },
      }
    },
  }
}

/** The real runner and its drivers in this process, with a puppet in Claude Code's place. `around` sees every call. */
export async function puppetRunner({
  hub,
  settings,
  directory,
  env: more = {},
  play,
  features,
  around = (_name, _input, call) => call(),
}) {
  const bin = writeFiles(join(directory, 'bin'), { claude: '#!/bin/sh\n' })
  const env = { PATH: `${bin}:/usr/bin:/bin`, HOME: directory, BULLPEN_SUPERVISION: 'off', ...more }
  const home = homePaths(env)
  prepareHome(home)
  HARNESSES.claude = puppet(play)
  // A benchmark has no test to finish.
  if (process.env.VITEST) onTestFinished(() => void Object.assign(HARNESSES, REAL_HARNESSES))
  const connect = (token: string) => {
    const { call, events } = inProcessTransport(hub, token)
    return new Client({ events, call: (name, input, signal) => around(name, input, () => call(name, input, signal)) })
  }
  const errors: unknown[] = []
  const log = { info() {}, warn() {}, error: ({ err }) => errors.push(err) }
  const token = await hub.localCredential({ role: 'runner', name: 'runner', token: undefined })
  const start = () =>
    startLocalRunner(
      { home, env },
      { settings, log, hubUrl: 'http://127.0.0.1:1', connect },
      { token },
      features && (() => features),
    )
  let runner = await start()
  return {
    home,
    token,
    errors,
    stop: () => runner.stop(),
    async restart(meanwhile = () => {}) {
      await runner.stop()
      meanwhile()
      runner = await start()
    },
  }
}
