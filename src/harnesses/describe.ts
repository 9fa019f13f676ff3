import { oneLine } from '../lib/text.ts'
import { prefixOf } from '../workspace/sandbox/prefixes.ts'
import type { Sandbox } from '../workspace/sandbox/sandbox.ts'
import type { PermissionRequest } from './harness.ts'

export function asText(subject: unknown): string {
  return typeof subject === 'string' ? subject : JSON.stringify(subject ?? {})
}

export function summarise(tool: string, subject: unknown): string {
  return oneLine(`${tool}: ${asText(subject)}`, 200)
}

/** What a person is shown of a request about one thing. */
export function about(tool: string, subject: unknown): Pick<PermissionRequest, 'tool' | 'summary' | 'detail'> {
  const detail = typeof subject === 'string' ? subject : JSON.stringify(subject ?? {}, null, 2)
  return { tool, summary: summarise(tool, subject), detail }
}

/** A request to run a command outside the sandbox, with the grant that would cover its like. */
export function aboutLeaving(tool: string, command: string, sandbox: Sandbox): Omit<PermissionRequest, 'requestId'> {
  const prefix = prefixOf(command)
  return {
    // Under a name of its own, so that every surface shows it and no rule for the same command inside covers it.
    ...about(`${tool} outside the sandbox`, command),
    ...(prefix && { grants: [{ kind: 'command', value: prefix }], root: sandbox.options.workspace.project }),
  }
}
