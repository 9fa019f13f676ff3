import type { PermissionBroker } from '../permission-broker.ts'
import { builtInAction, LEAVES, requestOf } from './requests.ts'
import { Permission } from './wire.ts'

/** The part of a session's configuration that puts Copilot's tool calls before the permission broker. */
export function gateFor(broker: PermissionBroker, teamServer: string): object {
  return {
    async onPermissionRequest(request: unknown) {
      const verdict = await broker.decide(requestOf(Permission.parse(request), teamServer))
      return verdict.allow ? { kind: 'approve-once' } : { kind: 'reject', feedback: verdict.reason }
    },
    hooks: {
      onPreToolUse({ toolName, toolArgs }: { toolName: string; toolArgs: unknown }) {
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
