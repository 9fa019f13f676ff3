import { z } from 'zod'
import { Text } from './fields.ts'

const HOST = /^(\*\.)?([a-z\d_-]+(\.[a-z\d_-]+)*|\[[\da-f:.]+\])(:\d{1,5})?$/
const Path = Text.max(1000).regex(/^(\/|~\/)[^\n]+$/, 'must start with / or ~/')

const of = <K extends string>(kind: K, value: z.ZodString) => z.object({ kind: z.literal(kind), value })

/** A person's widening of a project's sandbox. */
export const Grant = z.discriminatedUnion('kind', [
  of('host', Text.max(260).regex(HOST, 'must be a host name such as api.example.com or *.example.com')),
  of('port', Text.regex(/^[1-9]\d{0,4}$/, 'must be a port number')),
  of('read', Path),
  of('write', Path),
  of('command', Text.min(1).max(200)),
  of('variable', Text.regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable')),
  // An owner's consent to work with no sandbox on a machine, named by its host name, for as long as none works there.
  of('unsandboxed', Text.min(1).max(260)),
])

export type Grant = z.infer<typeof Grant>

/** As it is written in settings and on the command line. */
export function grantText({ kind, value }: Grant): string {
  return `${kind} ${value}`
}

export function valuesOf(grants: readonly Grant[], kind: Grant['kind']): string[] {
  return [...new Set(grants.filter((grant) => grant.kind === kind).map(({ value }) => value))]
}
