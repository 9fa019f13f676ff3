import { z } from 'zod'
import { Text } from './fields.ts'

const HOST = /^(\*\.)?([a-z\d_-]+(\.[a-z\d_-]+)*|\[[\da-f:.]+\])(:\d{1,5})?$/
const Path = Text.max(1000).regex(/^(\/|~\/)[^\n]+$/, 'must start with / or ~/')

const of = <K extends string>(kind: K, value: z.ZodString) => z.object({ kind: z.literal(kind), value })

/** A person's widening of a project's sandbox. */
export const Grant = z.discriminatedUnion('kind', [
  of('host', Text.max(260).regex(HOST, 'must be a host name such as api.example.com or *.example.com')),
  of('port', Text.regex(/^[1-9]\d{0,4}$/, 'must be a port number').refine(isPort, 'must be at most 65535')),
  of('read', Path),
  of('write', Path),
  of('command', Text.min(1).max(200)),
  of('variable', Text.regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable')),
  // An owner's consent to work with no sandbox on a machine, named by its host name, for as long as none works there.
  of('unsandboxed', Text.min(1).max(260)),
])

export const Grants = z.array(Grant).max(50)

export const ProjectRoot = Text.min(1).max(4096).describe('The root path of a project')

export const StoredGrant = z.object({
  id: z.string(),
  kind: z.enum(Grant.options.map(({ shape }) => shape.kind.value)),
  value: z.string(),
  root: z.string().nullable().describe('The root path of its project, or null for every project'),
  createdBy: z.string(),
})

export type Grant = z.infer<typeof Grant>
export type StoredGrant = z.infer<typeof StoredGrant>

export function isPort(digits: string): boolean {
  return Number(digits) >= 1 && Number(digits) <= 65_535
}

/** Whether a connection to a host would stay on this machine, and so needs a port's grant. IPv6 may be in brackets. */
export function isThisMachine(host: string): boolean {
  return /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::(1|ffff:7f[\da-f]{2}:[\da-f]+)?\]?)$/.test(host)
}

/** As it is written in settings and on the command line. */
export function grantText({ kind, value }: Grant): string {
  return `${kind} ${value}`
}

export function valuesOf(grants: readonly Grant[], kind: Grant['kind']): string[] {
  return [...new Set(grants.filter((grant) => grant.kind === kind).map(({ value }) => value))]
}

export function isSameGrant(a: Grant, b: Grant): boolean {
  return a.kind === b.kind && a.value === b.value
}

export function distinct(grants: readonly Grant[]): Grant[] {
  return grants.filter((grant, at) => grants.findIndex((other) => isSameGrant(grant, other)) === at)
}
