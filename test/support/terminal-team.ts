import { spawnSync } from 'node:child_process'
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { processTable } from '../../src/workspace/exec/process-table.ts'
import { MAIN } from './command.ts'
import { systemProgram, writeFiles } from './files.ts'
import { memberOf } from './hub.ts'
import { gate } from './offline.ts'
import { startTeam } from './team.ts'
import { terminal } from './terminal.ts'

export const TERMINALS = [
  { title: 'Claude Code', harness: 'claude', args: ['--permission-mode', 'manual'], allowKey: '1', prompt: '❯' },
  { title: 'Codex', harness: 'codex', args: ['-a', 'on-request', '-s', 'workspace-write'], allowKey: 'y', prompt: '›' },
] as const

const MARK = 'qzqz'

const isForTitle = ({ raw }) => raw.includes('"json_schema"')

/** A team on a machine whose harnesses are past their first-run dialogs, with a tmux server of its own. */
export async function terminalTeam(skip, env = {}) {
  const tmux = systemProgram('tmux', skip)
  const team = await startTeam({ env: { IS_DEMO: '1', TERM: 'xterm-256color', ...env } })
  const { HOME } = team.env
  team.env.TMUX_TMPDIR = join(team.directory, 'tmux')
  mkdirSync(team.env.TMUX_TMPDIR)
  writeFiles(HOME, {
    '.claude.json': JSON.stringify({ projects: { [team.repo]: { hasTrustDialogAccepted: true } } }),
    '.claude/settings.json': JSON.stringify({ apiKeyHelper: 'echo dummy', permissions: { defaultMode: 'default' } }),
  })
  appendFileSync(join(HOME, '.codex/config.toml'), `\n[projects."${team.repo}"]\ntrust_level = "trusted"\n`)
  const inTerminals = async () =>
    (await processTable()).filter(({ environment }) => environment.includes(HOME) && environment.includes('TMUX_PANE='))
  onTestFinished(async () => {
    spawnSync(tmux, ['kill-server'], { env: team.env })
    await expect.poll(async () => (await inTerminals()).length).toBe(0)
  })

  let keysRead = Promise.resolve()
  function open(command: string[]) {
    const opened = terminal(team, command, { cwd: team.repo, skip })
    return {
      ...opened,
      /**
       * Enter goes on its own, and again if need be: in one burst with the text it is taken for part of a paste.
       * A spare one could answer a dialog, so the model waits until keys that were sent after it have been read.
       */
      async submit(text: string) {
        const read = gate()
        keysRead = read.opened
        opened.type(text)
        await opened.shows(text)
        const wasSent = () => team.requests.some(({ raw }) => raw.includes(text))
        await expect.poll(() => wasSent() || void opened.press('Enter'), { interval: 500 }).toBe(true)
        opened.type(MARK)
        await opened.shows(MARK)
        for (const _ of MARK) opened.press('BSpace')
        await expect.poll(opened.screen).not.toContain(MARK)
        read.open()
      },
    }
  }
  const reaches = (name: string, status: string) =>
    expect.poll(async () => (await team.agent(name))?.status).toBe(status)

  /** Also waits for the turn to end, so that its last request cannot reach the next script. */
  async function answerTo(sent: { id: string }) {
    const answer = await team.answerTo(sent)
    await reaches(answer.author, 'idle')
    return answer
  }

  return {
    ...team,
    answerTo,
    ask: async (text: string, more = {}) => answerTo(await team.owner.send('#app', text, more)),
    lastRequest: () => team.requests.findLast((request) => !isForTitle(request)),
    open,
    connectTo: ({ url }) => memberOf(createClient({ url, token: team.owner.token }), team.owner.token),
    reaches,
    bullpen: (...args: string[]) => open([process.execPath, MAIN, ...args]),
    deliveryOf: async ({ id }) => (await team.owner.call('deliveries.list', { message: id }))[0],
    /** Scripts the session's own turns, leaving out the side calls that give it a title. */
    play(script) {
      team.script((request) =>
        isForTitle(request) ? { say: '{"title":"Test"}' } : keysRead.then(() => script(request)),
      )
    },
  }
}

/** Gives the user a Codex profile that denies this file of their home and opens `~/open`. Gives their config.toml. */
export function denyInCodex({ env: { HOME } }, name: string, text: string) {
  const rules = `"${join(HOME, name)}" = "deny"\n"${join(HOME, 'open')}" = "write"`
  const profile = `[permissions.mine]\nextends = ":workspace"\n[permissions.mine.filesystem]\n${rules}\n`
  const config = `default_permissions = "mine"\n${readFileSync(join(HOME, '.codex/config.toml'), 'utf8')}\n${profile}`
  writeFiles(HOME, { [name]: text, 'open/old': '', '.codex/config.toml': config })
  return config
}

/** Fails every request of the first wake, however often the harness repeats it, and leaves later wakes to `then`. */
export function failingOnce(then) {
  let first: string | undefined
  return (request) => {
    const wake = request.raw.match(/Bullpen wake \w+/g).at(-1)
    first ??= wake
    return wake === first ? { fail: 500 } : then(request)
  }
}

/** The newest team message that the model has been given to act on. */
export function askedIn({ raw }) {
  return [...raw.matchAll(/For you, @[\w-]+:\\+n<message-\w+ id=\\+"(m\d+)/g)].at(-1)?.[1]
}

/** Takes these steps for each message, answers it with `send`, and says something else in the terminal. */
export function answering(text: string, first = [], send: object = { hub: 'send' }) {
  const taken = new Map<string, number>()
  return (request) => {
    const replyTo = askedIn(request)
    const position = taken.get(replyTo) ?? 0
    taken.set(replyTo, position + 1)
    const all = [...first, { ...send, input: { text, replyTo } }]
    return (replyTo && all[position]) || { say: 'said in the terminal' }
  }
}
