import { BullpenError, explain } from '../../protocol/errors.ts'
import type { Harness, SessionOptions } from '../harness.ts'
import { AppServer, TITLE } from './app-server.ts'
import { SIGN_IN } from './describe.ts'
import { OWN_MODES, threadSettings } from './policy.ts'
import { CodexSession, type Thread } from './session.ts'
import { Account, ThreadOpened, UserConfig } from './wire.ts'

export const codex: Harness = {
  title: TITLE,
  installCommand: 'npm install -g @openai/codex',

  async check(launch) {
    if (launch.permissionMode && !OWN_MODES.includes(launch.permissionMode)) {
      const message = `${TITLE} has no approval policy "${launch.permissionMode}".`
      throw new BullpenError('invalid_input', message, `It has ${OWN_MODES.join(', ')}.`)
    }
    await AppServer.with(launch, async (server) => {
      const { account, requiresOpenaiAuth } = await server.ask('account/read', {}, Account)
      if (requiresOpenaiAuth && !account)
        throw new BullpenError('harness_unavailable', `${TITLE} is not signed in.`, SIGN_IN)
      await server.lines.child.end()
    })
  },

  open(options) {
    return AppServer.with(options, async (server) => {
      const session = new CodexSession(server, options, await openThread(server, options))
      await session.learnSkills()
      return session
    })
  },
}

async function openThread(server: AppServer, options: SessionOptions): Promise<Thread> {
  const { config: user } = await server.ask('config/read', { cwd: options.cwd }, UserConfig)
  const settings = threadSettings(options, user, server.lines.child.mark)
  if (options.resume) {
    try {
      await server.send('thread/resume', { threadId: options.resume, excludeTurns: true, ...settings })
      return { id: options.resume, resumed: true, user }
    } catch (error) {
      // A thread that never had a turn, or whose file has been deleted, cannot be resumed.
      if (!/no rollout found/i.test(explain(error))) throw error
    }
  }
  const { thread } = await server.ask('thread/start', settings, ThreadOpened)
  return { id: thread.id, resumed: false, user }
}
