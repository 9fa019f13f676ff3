import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { tryJson } from '../../lib/json.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import { ask, askVersion } from '../asking.ts'
import type { Harness, Launch } from '../harness.ts'
import { locateBySetting } from '../locate.ts'
import { checkMode } from '../modes.ts'
import { reportingSkills } from '../skills.ts'
import { SIGN_IN, signInOf } from './account.ts'
import { OWN_MODES } from './arguments.ts'
import { ignoredFiles, isTrusted, USER_SETTINGS_ONLY } from './project.ts'
import { ClaudeSession, TITLE } from './session.ts'
import { Account } from './wire.ts'

export const claude: Harness = {
  title: TITLE,
  installCommand: 'npm install -g @anthropic-ai/claude-code',
  locate: (search) => locateBySetting(claude, 'claude_command', search.settings.claudeCommand, search),
  structuredOutput: true,
  optionalOutput: true,
  takesSkills: () => true,
  testedVersions: () => ['2.1'],
  signInCommand: ({ program }) => [program, 'auth', 'login'],
  version: (launch) => askVersion(TITLE, launch),
  ignoredFiles,

  async check(launch) {
    checkMode(TITLE, launch, OWN_MODES)
    const account = await accountOf(launch)
    // Only a plain no counts. Whatever else is wrong will show when a session opens.
    if (account.loggedIn === false) throw new BullpenError('harness_unavailable', `${TITLE} is not signed in.`, SIGN_IN)
    // While it has a key, `auth status` says nothing of a subscription.
    if (account.apiKeySource === 'ANTHROPIC_API_KEY' && !launch.keyMayPay && mayHaveSubscription(launch.env)) {
      const { ANTHROPIC_API_KEY: _, ...env } = launch.env
      return signInOf({ ...(await accountOf({ ...launch, env })), apiKeySource: account.apiKeySource }, launch)
    }
    return signInOf(account, launch)
  },

  async open(given) {
    const options = reportingSkills(given)
    if (options.skillsRoot) makePlugin(options.skillsRoot)
    try {
      return await ClaudeSession.open(options, options.resume)
    } catch (error) {
      // A session that never had a turn, or whose transcript has been deleted, cannot be resumed.
      if (!options.resume || !/No conversation found/i.test(explain(error))) throw error
      return ClaudeSession.open(options, undefined)
    }
  },
}

async function accountOf(launch: Launch): Promise<Account> {
  const { output } = await ask(TITLE, launch, [...(isTrusted(launch) ? [] : [USER_SETTINGS_ONLY]), 'auth', 'status'])
  return Account.safeParse(tryJson(output.slice(output.indexOf('{'), output.lastIndexOf('}') + 1))).data ?? {}
}

/** Saves most users of a key a second process. On macOS a sign-in is in the keychain. */
function mayHaveSubscription(env: Launch['env']): boolean {
  const isStored = process.platform === 'darwin' || existsSync(join(claudeHome(env), '.credentials.json'))
  return isStored || Boolean(env.CLAUDE_CODE_OAUTH_TOKEN)
}

/** With no manifest, the skills would be named after the directory. */
function makePlugin(skillsRoot: string): void {
  mkdirSync(join(skillsRoot, '.claude-plugin'), { recursive: true })
  writeFileSync(join(skillsRoot, '.claude-plugin', 'plugin.json'), JSON.stringify({ name: 'bullpen' }))
}
