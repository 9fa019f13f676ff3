import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { askVersion } from '../asking.ts'
import type { Harness, SessionOptions } from '../harness.ts'
import { locateBySetting } from '../locate.ts'
import { checkMode } from '../modes.ts'
import { reportingSkills, skillsDirectory } from '../skills.ts'
import { AppServer, TITLE } from './app-server.ts'
import { SIGN_IN } from './describe.ts'
import { lacksSandbox, PLAIN_PROFILE } from './own-sandbox.ts'
import { OWN_MODES, type Thread, threadSettings } from './policy.ts'
import { domainsIn } from './profiles.ts'
import { inProject } from './project.ts'
import { CodexSession } from './session.ts'
import { CodexShell } from './shell.ts'
import { Account, ThreadOpened } from './wire.ts'

export const codex: Harness = {
  title: TITLE,
  installCommand: 'npm install -g @openai/codex',
  locate: (search) => locateBySetting(codex, 'codex_command', search.settings.codexCommand, search),
  structuredOutput: true,
  takesSkills: () => true,
  signInCommand: ({ program }) => [program, 'login'],
  version: (launch) => askVersion(TITLE, launch),

  async check(launch) {
    checkMode(TITLE, launch, OWN_MODES)
    await AppServer.with(launch, async (server) => {
      // With a config.toml that does not parse, Codex goes on with its defaults and so seems to be signed out.
      await server.send('config/read', { cwd: launch.cwd })
      const { account, requiresOpenaiAuth } = await server.ask('account/read', {}, Account)
      if (requiresOpenaiAuth && !account)
        throw new BullpenError('harness_unavailable', `${TITLE} is not signed in.`, SIGN_IN)
      await server.lines.child.end()
    })
  },

  open(options) {
    const shell = options.sandbox && new CodexShell(options.sandbox)
    return AppServer.with({ ...options, env: { ...options.env, ...shell?.environment } }, async (server) => {
      if (options.skillsRoot)
        await server.send('skills/extraRoots/set', { extraRoots: [skillsDirectory(options.skillsRoot)] })
      const session = new CodexSession(server, reportingSkills(options), await openThread(server, options, shell))
      await session.learnSkills()
      return session
    })
  },
}

async function openThread(server: AppServer, options: SessionOptions, shell: CodexShell | undefined): Promise<Thread> {
  const project = await inProject(server, options)
  const { mark } = server.lines.child
  if (shell) shell.mark = mark
  if (options.sandbox) options.sandbox.ownDomains = domainsIn(project.user)
  const isBare = await lacksSandbox(server, options, project.user)
  const settings = { ...threadSettings(options, project, mark, shell), ...(isBare && { permissions: PLAIN_PROFILE }) }
  if (options.resume) {
    try {
      const opened = await server.ask(
        'thread/resume',
        { threadId: options.resume, excludeTurns: true, ...settings },
        ThreadOpened,
      )
      return { id: options.resume, resumed: true, opened, shell, isBare }
    } catch (error) {
      // A thread that never had a turn, or whose file has been deleted, cannot be resumed.
      if (!/no rollout found/i.test(explain(error))) throw error
    }
  }
  const opened = await server.ask('thread/start', settings, ThreadOpened)
  return { id: opened.thread.id, resumed: false, opened, shell, isBare }
}
