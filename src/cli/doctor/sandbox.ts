import { hostname } from 'node:os'
import type { StoredGrant } from '../../protocol/core/grant.ts'
import { harnessEnvironment } from '../../runner/machine/environment.ts'
import { ownPath } from '../../workspace/exec/own-path.ts'
import { missingForLandlock } from '../../workspace/sandbox/landlock.ts'
import { probeSandbox } from '../../workspace/sandbox/probe.ts'
import { type Check, type CheckContext, type Finding, failure, ok, warning } from './finding.ts'

export const checkSandbox: Check = async (context) => {
  const { shell, settings } = context
  const obstacle = await probeSandbox(harnessEnvironment(shell.env, settings.env))
  if (!obstacle) return [ok('It works: a command has just run in it.'), ...(await withoutLandlock(context))]
  const text = `None works on this machine: ${obstacle.cause}.`
  const consent = await consentIn(context)
  if (consent) return [warning(`${text} This project does without, by ${consent.createdBy}'s consent.`, obstacle.cure)]
  if (settings.permissions === 'full')
    return [warning(`${text} Read-only turns can run only commands that plainly read.`, obstacle.cure)]
  return [failure(`${text} Agents ask before they run a command, and checks wait.`, obstacle.cure)]
}

async function withoutLandlock({ shell }: CheckContext): Promise<Finding[]> {
  const missing = process.platform === 'linux' && (await missingForLandlock(ownPath(shell.env.PATH ?? '')))
  if (!missing) return []
  const cure = missing === 'perl' ? 'Install Perl.' : 'Use Linux 5.19 or newer, with Landlock switched on.'
  const text =
    'A running command can read a file of credentials that another program replaces meanwhile, and may be able to replace a link to locked settings.'
  return [warning(text, cure)]
}

async function consentIn({ shell, root, hasHub }: CheckContext): Promise<StoredGrant | undefined> {
  // A hub of an older version has no grants.
  const grants = hasHub ? await shell.call('grants.list', { root }).catch(() => []) : []
  return grants.find(({ kind, value }) => kind === 'unsandboxed' && value === hostname())
}
