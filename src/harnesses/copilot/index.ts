import { resolve } from 'node:path'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Harness } from '../harness.ts'
import { checkMode } from '../modes.ts'
import { refuseLinkedSecret } from '../project/linked-secrets.ts'
import { reportingSkills } from '../skills.ts'
import { providerOf } from './config.ts'
import { SIGN_IN, signInOf } from './describe.ts'
import { withRuntime } from './runtime.ts'
import { findSdk, INSTALL, sdkVersion, TITLE } from './sdk.ts'
import { CopilotSession } from './session.ts'
import { copilotShell } from './shell.ts'

/** Its `program` is the SDK's main file. */
export const copilot: Harness = {
  title: TITLE,
  installCommand: INSTALL,
  takesSkills: () => true,
  signInCommand: () => ['copilot', 'login'],
  version: async ({ program }) => sdkVersion(program),
  testedVersions: () => ['1.0'],

  locate: ({ settings: { copilotSdk }, root, path = '' }) =>
    findSdk(copilotSdk && resolve(root, copilotSdk), path) ?? {
      message: `${TITLE} needs its SDK, which ${copilotSdk ? `is not in ${copilotSdk}` : 'is not installed with Bullpen'}.`,
      hint: `Install it with \`${INSTALL}\`, or set \`copilot_sdk\` to a directory where you have installed it.`,
    },

  async check(launch) {
    checkMode(TITLE, launch, [])
    if (providerOf(launch)) return signInOf(launch)
    await withRuntime(launch, async ({ client, lines }) => {
      const { isAuthenticated } = await client.getAuthStatus()
      if (!isAuthenticated) throw new BullpenError('harness_unavailable', `${TITLE} is not signed in.`, SIGN_IN)
      return lines
    }).then(({ child }) => child.end())
    return signInOf(launch)
  },

  async open(options) {
    refuseLinkedSecret(options)
    const { shim, env } = copilotShell(options)
    return withRuntime({ ...options, env }, (runtime) => CopilotSession.open(runtime, reportingSkills(options), shim))
  },
}
