import type { SessionOptions } from '../harness.ts'
import type { PermissionBroker } from '../permission-broker.ts'
import { aboutLink, linkedSecret } from '../project/linked-secrets.ts'
import { builtInAction, LEAVES, requestOf } from './requests.ts'
import { Permission } from './wire.ts'

/** These read a skill's or an agent's files afresh. */
const READS_DEFINITIONS = ['skill', 'task']

/** The part of a session's configuration that puts Copilot's tool calls before the permission broker. */
export function gateFor(broker: PermissionBroker, options: SessionOptions): object {
  return {
    async onPermissionRequest(request: unknown) {
      const verdict = await broker.decide(requestOf(Permission.parse(request), options.teamServer.name))
      return verdict.allow ? { kind: 'approve-once' } : { kind: 'reject', feedback: verdict.reason }
    },
    hooks: {
      onPreToolUse({ toolName, toolArgs }: { toolName: string; toolArgs: unknown }) {
        const link = READS_DEFINITIONS.includes(toolName) && linkedSecret(options)
        if (link) return { permissionDecision: 'deny', permissionDecisionReason: aboutLink(link) }
        const action = builtInAction(toolName, toolArgs)
        const verdict = action && broker.judge(action)
        if (verdict?.allow === false) return { permissionDecision: 'deny', permissionDecisionReason: verdict.reason }
        // Copilot would not ask about a command that it holds to be harmless.
        return action && broker.wouldLeave(action)
          ? { permissionDecision: 'ask', permissionDecisionReason: LEAVES }
          : {}
      },
    },
  }
}
