import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { findProcess } from '../../src/workspace/exec/process-table.ts'
import { launchProgram, MAIN, runProgram, startProgram } from './command.ts'
import { temporaryDirectory } from './files.ts'
import { memberOf } from './hub.ts'
import { offlineWorld } from './offline.ts'

/** The built command in an offline world of its own, with no hub yet. */
export async function freshMachine(extraEnv = {}, command = [process.execPath, MAIN]) {
  const world = await offlineWorld(temporaryDirectory())
  const home = join(world.directory, 'bullpen')
  const env = {
    ...world.env,
    BULLPEN_HOME: home,
    BULLPEN_PORT: '0',
    BULLPEN_IRC_PORT: '0',
    BULLPEN_RETRY_SECONDS: '0.05',
    // The supervising model would take steps of the agent's script.
    BULLPEN_SUPERVISION: 'rules',
    BULLPEN_KEEP_AWAKE: 'false',
    ...extraEnv,
  }
  const optionsFor = (options) => ({ cwd: world.repo, ...options, env: { ...env, ...options.env } })
  const run = (args: string[], options = {}) => runProgram([...command, ...args], optionsFor(options))
  onTestFinished(async () => {
    if (existsSync(join(home, 'run', 'hub.json'))) await run(['down'])
    await world.close()
  })

  return {
    ...world,
    env,
    home,
    run,
    launch: (args: string[], options = {}) => launchProgram([...command, ...args], optionsFor(options)),
    /** Runs a command with --json, and gives its result. */
    async json(args: string[], options = {}) {
      const { code, stdout, stderr } = await run(['--json', ...args], options)
      expect(code, `bullpen ${args.join(' ')}: ${stdout}${stderr}`).toBe(0)
      return JSON.parse(stdout)
    },
    /** The same for a command that has to fail. */
    async error(args: string[], options = {}) {
      const { code, stdout } = await run(['--json', ...args], options)
      expect(code, stdout).not.toBe(0)
      return { exit: code, ...JSON.parse(stdout).error }
    },
    async start(args: string[], { through = [], ...options } = {}) {
      const started = await startProgram([...through, ...command, ...args], optionsFor(options))
      onTestFinished(() => started.stop())
      return started
    },
    owner(url: string) {
      const token = readFileSync(join(home, 'credentials', 'owner'), 'utf8').trim()
      return memberOf(createClient({ url, token }), token)
    },
  }
}

/** A running hub, with its owner's client. */
export async function startTeam({ env = {}, serve = [], command = undefined } = {}) {
  const machine = await freshMachine(env, command)
  const hub = await machine.start(['serve', ...serve])
  const owner = machine.owner(hub.url)

  /** The first message in the conversation that matches. */
  async function awaitMessage(from: string, matches: (message) => boolean) {
    let found
    await expect
      .poll(async () => {
        const all = await owner.read(from)
        found = all.find(matches)
        return found ? 'found' : JSON.stringify(all.map(({ author, text }) => `${author}: ${text}`))
      })
      .toBe('found')
    return found
  }
  const answerTo = (sent: { id: string }, from = '#app') => awaitMessage(from, ({ replyTo }) => replyTo === sent.id)

  return {
    ...machine,
    hub,
    owner,
    awaitMessage,
    answerTo,
    ask: async (text: string, more = {}) => answerTo(await owner.send('#app', text, more)),
    agent: async (name: string) => (await owner.call('agents.list', {})).find((agent) => agent.name === name),
    spawn: (name: string, { harness, model = undefined }, ...flags: string[]) =>
      machine.json(['spawn', name, '--harness', harness, ...(model ? ['-m', model] : []), ...flags]),
    restart: () => machine.start(['serve', '--port', new URL(hub.url).port, ...serve]),
  }
}

export async function isRunning(pid: number) {
  return (await findProcess(pid)) !== undefined
}
