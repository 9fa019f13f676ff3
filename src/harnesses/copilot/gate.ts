import type { Referee } from '../referee.ts'
import { builtInAction, LEAVES, requestOf } from './requests.ts'
import { Permission } from './wire.ts'

/** The part of a session's configuration that puts Copilot's tool calls before the referee. */
export function gateFor(referee: Referee, teamServer: string): object {
  return {
    async onPermissionRequest(request: unknown) {
      const verdict = await referee.decide(requestOf(Permission.parse(request), teamServer))
      return verdict.allow ? { kind: 'approve-once' } : { kind: 'reject', feedback: verdict.reason }
    },
    hooks: {
      onPreToolUse({ toolName, toolArgs }: { toolName: string; toolArgs: unknown }) {
        const action = builtInAction(toolName, toolArgs)
        const verdict = action && referee.judge(action)
        if (verdict?.allow === false) return { permissionDecision: 'deny', permissionDecisionReason: verdict.reason }
        // Copilot would not ask about a command that it holds to be harmless.
        return action && referee.wouldLeave(action)
          ? { permissionDecision: 'ask', permissionDecisionReason: LEAVES }
          : {}
      },
    },
  }
}
