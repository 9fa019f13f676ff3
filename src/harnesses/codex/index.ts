import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { askVersion } from '../asking.ts'
import type { Harness, SessionOptions } from '../harness.ts'
import { locateBySetting } from '../locate.ts'
import { checkMode } from '../modes.ts'
import { cheapest } from '../prices.ts'
import { reportingSkills, skillsDirectory } from '../skills.ts'
import { SIGN_IN, signInOf } from './account.ts'
import { AppServer, TITLE } from './app-server.ts'
import { requirementsOf } from './managed.ts'
import { lacksSandbox, PLAIN_PROFILE } from './own-sandbox.ts'
import { OWN_MODES, type Thread, threadSettings } from './policy.ts'
import { domainsIn } from './profiles.ts'
import { inProject } from './project.ts'
import { CodexSession } from './session.ts'
import { CodexShell } from './shell.ts'
import { Account, Models, ThreadOpened, UserConfig } from './wire.ts'

export const codex: Harness = {
  title: TITLE,
  installCommand: 'npm install -g @openai/codex',
  locate: (search) => locateBySetting(codex, 'codex_command', search.settings.codexCommand, search),
  structuredOutput: true,
  takesSkills: () => true,
  testedVersions: () => ['0.177'],
  signInCommand: ({ program }) => [program, 'login'],
  version: (launch) => askVersion(TITLE, launch),

  async check(launch) {
    checkMode(TITLE, launch, OWN_MODES)
    return AppServer.with(launch, async (server) => {
      // With a config.toml that does not parse, Codex goes on with its defaults and so seems to be signed out.
      const { config } = await server.ask('config/read', { cwd: launch.cwd }, UserConfig)
      const account = await server.ask('account/read', {}, Account)
      if (account.requiresOpenaiAuth && !account.account)
        throw new BullpenError('harness_unavailable', `${TITLE} is not signed in.`, SIGN_IN)
      await server.lines.child.end()
      return signInOf(account, config.model_provider)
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
  const [requirements, account] = await Promise.all([requirementsOf(server), server.ask('account/read', {}, Account)])
  const facts = { shell, isBare, requirements, signIn: signInOf(account, project.user.model_provider) }
  const model = options.thrifty && (await cheapestAt(server, project.user))
  const settings = {
    ...threadSettings(options, project, mark, shell),
    ...(isBare && { permissions: PLAIN_PROFILE }),
    ...(model && { model }),
  }
  if (options.resume) {
    try {
      const opened = await server.ask(
        'thread/resume',
        { threadId: options.resume, excludeTurns: true, ...settings },
        ThreadOpened,
      )
      return { id: options.resume, resumed: true, opened, ...facts }
    } catch (error) {
      // A thread that never had a turn, or whose file has been deleted, cannot be resumed.
      if (!/no rollout found/i.test(explain(error))) throw error
    }
  }
  // A session with no tools is asked one question, which does not belong in the person's history.
  const opened = await server.ask('thread/start', { ...settings, ephemeral: options.toolless }, ThreadOpened)
  return { id: opened.thread.id, resumed: false, opened, ...facts }
}

/** Codex lists OpenAI's models whichever provider it is set to, and another would not know them. */
async function cheapestAt(server: AppServer, { model_provider }: UserConfig): Promise<string | undefined> {
  if ((model_provider ?? 'openai') !== 'openai') return undefined
  const { data } = await server.ask('model/list', {}, Models)
  return cheapest(data.map(({ model }) => ({ name: model, model })))
}
