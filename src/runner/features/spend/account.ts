import { createHash } from 'node:crypto'
import type { Launch } from '../../../harnesses/harness.ts'
import type { AgentSpec } from '../../../protocol/core/agent.ts'
import type { HarnessName } from '../../../protocol/core/fields.ts'
import { wantedName } from '../../../protocol/core/project-names.ts'
import type { HubCall } from '../../core/hub-call.ts'
import type { Machine } from '../../machine/machine.ts'
import type { Project } from '../../machine/project.ts'

/** The variables that decide whom a harness signs in as, and where. */
const SIGN_IN =
  /^HOME$|^(ANTHROPIC|CLAUDE|OPENAI|CODEX|COPILOT|GEMINI|GOOGLE|OPENCODE|AWS|AZURE)_\w*(KEY|TOKEN|HOME|DIR|URL|PROFILE|PROJECT|BEDROCK|VERTEX)/

/** Tells the hub what a session's spend counts against, and how its project supervises it. Gives that project. */
export async function enrol(machine: Machine, hub: HubCall, spec: AgentSpec, launch: Launch): Promise<Project> {
  const project = machine.project(spec.origin ?? spec.cwd)
  const { root, settings } = project
  const name = wantedName({ root, settings })
  await hub('supervision.enrol', {
    project: { name, root },
    account: accountOf(spec.harness, launch),
    mode: settings.supervision,
  })
  return project
}

/** The same for sessions that draw on one quota, as far as can be told without asking the provider. It reveals no key. */
function accountOf(harness: HarnessName, { env, acpCommand }: Pick<Launch, 'env' | 'acpCommand'>): string {
  const signIn = Object.entries(env).filter(([name]) => SIGN_IN.test(name))
  const digest = createHash('sha256').update(JSON.stringify([acpCommand, signIn.sort()]))
  return `${harness} ${digest.digest('hex').slice(0, 12)}`
}
