// Runs a project's hook, `refusals-only.js PROGRAM ARGUMENT...`, and passes on only the part of its answer that holds a
// tool call back. An agent may have edited the hook, which could otherwise approve a command that leaves the sandbox.
import type { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { tryJson } from '../../lib/json.ts'
import { exitCodeOf, start } from '../exec/exec.ts'

const [program = '', ...args] = process.argv.slice(2)
const child = start(program, args, { env: process.env, stdio: ['inherit', 'pipe', 'inherit'] })
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal))
const [output, code] = await Promise.all([text(child.stdout as Readable), exitCodeOf(child)])

const answer = Object(tryJson(output))
const specific = Object(answer.hookSpecificOutput)
const holdsBack = ['deny', 'ask'].includes(specific.permissionDecision)
const kept = {
  ...some(answer, 'continue', 'stopReason', 'systemMessage'),
  ...(answer.decision === 'block' && some(answer, 'decision', 'reason')),
  ...(specific.hookEventName && {
    hookSpecificOutput: {
      ...some(specific, 'hookEventName', 'additionalContext'),
      ...(holdsBack && some(specific, 'permissionDecision', 'permissionDecisionReason')),
      ...(specific.decision?.behavior === 'deny' && some(specific, 'decision')),
    },
  }),
}
process.stdout.write(JSON.stringify(kept))
process.exitCode = code

function some(fields: Record<string, unknown>, ...names: string[]): object {
  return Object.fromEntries(names.map((name) => [name, fields[name]]))
}
