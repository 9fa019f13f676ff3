import { resolve } from 'node:path'
import { oneLine, shellWord } from '../lib/text.ts'
import { realPath } from '../workspace/paths.ts'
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

/** A command as a person has to see it: with the directory that it would run in, unless that is the agent's `own`. */
export function placed(command: string, directory: string | null | undefined, own: string | undefined): string {
  const isElsewhere = directory && (own === undefined || realPath(resolve(own, directory)) !== realPath(own))
  return isElsewhere ? `cd ${shellWord(directory)} && ${command}` : command
}

/** A request to run a command outside a sandbox. If that is ours, it comes with the grant that would cover its like. */
export function aboutLeaving(
  tool: string,
  command: string,
  sandbox: Sandbox | undefined,
  shown = command,
): Omit<PermissionRequest, 'requestId'> {
  const prefix = prefixOf(command)
  return {
    // Under a name of its own, so that every surface shows it and no rule for the same command inside covers it.
    ...about(`${tool} outside the sandbox`, shown),
    ...(prefix && sandbox && { grants: [{ kind: 'command', value: prefix }], root: sandbox.options.workspace.project }),
  }
}
