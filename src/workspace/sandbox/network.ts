import { matchesDomainPatternWithPort } from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js'
import type { Rights } from '../../protocol/core/fields.ts'
import type { Grant } from '../../protocol/core/grant.ts'
import { isThisMachine } from '../../protocol/core/grant.ts'
import type { Destination } from './dialler.ts'
import { listeningAmong } from './local-services.ts'
import type { Policy } from './policy.ts'
import type { Registries } from './registries.ts'

/** The hosts that the user's own rules in a harness allow and deny. */
export interface OwnDomains {
  allowed: string[]
  denied: string[]
}

/** What decides where a sandbox may connect. It is read at each connection, since all of it can change. */
export interface Reach {
  rights: Rights
  policy: Pick<Policy, 'hosts' | 'ports'>
  ownDomains: OwnDomains
  registries: Registries
  defaultRegistries(): Promise<URL[]>
  /** Says whether the connection may go on after all. It may take as long as a person does. */
  onRefused(grant: Grant): Promise<boolean>
}

/** A destination, or the words for a refusal. */
export async function admit(reach: Reach, host: string, port: number): Promise<Destination | string> {
  const matches = (patterns: string[]) => patterns.some((pattern) => matchesDomainPatternWithPort(host, port, pattern))
  const isAmong = (urls: URL[]) => urls.some((url) => isSameHost(hostOf(url), host) && portOf(url) === port)
  if (reach.rights === 'read') return `A read-only turn has no network, so the sandbox did not connect to ${host}.`
  if (matches(reach.ownDomains.denied)) return `The user's own settings deny ${host}.`
  if (isAmong(reach.registries.urls)) return { host, port, mayBeLocal: true }

  const isLocal = isThisMachine(host)
  const isGranted = isLocal
    ? reach.policy.ports.includes(port)
    : matches([...reach.policy.hosts, ...reach.ownDomains.allowed])
  const grant: Grant = isLocal
    ? { kind: 'port', value: String(port) }
    : { kind: 'host', value: host.includes(':') ? `[${host}]` : host }
  if (isLocal && !isGranted && (await listeningAmong([port])).length === 0) return `Nothing listens on port ${port}.`
  if (isGranted || isAmong(await reach.defaultRegistries()) || (await reach.onRefused(grant))) {
    // A database may listen on either of the loopback's addresses.
    return { host: isLocal ? 'localhost' : host, port, mayBeLocal: isLocal }
  }
  return `The sandbox did not connect to ${host}:${port}. A person can allow it: bullpen grant add ${grant.kind} ${grant.value}`
}

/** Registries keep accounts, tokens and their own settings under these. */
const NOT_A_DOWNLOAD = /(^|\/)(-\/(npm|whoami|user|org|team|v1\/(login|done))|auth|api\/security|\.\.)(\/|$)/

/** The header that a request to a registry gets. Only a download gets one. */
export function credentialFor({ credentials, urls }: Registries, method: string, url: URL): string | undefined {
  const isPlain = url.protocol === 'http:'
  if (method !== 'GET' && method !== 'HEAD') return undefined
  if (isPlain && !urls.some(({ origin }) => origin === url.origin)) return undefined
  if (NOT_A_DOWNLOAD.test(url.pathname.replace(/%2f|%5c/gi, '/').replace(/%2e/gi, '.'))) return undefined
  const matching = credentials.filter(({ prefix }) => `//${url.host}${url.pathname}`.startsWith(prefix))
  return matching.sort((a, b) => b.prefix.length - a.prefix.length)[0]?.authorization
}

/** The origin of a registry whose requests the proxy has to read, in order to add a credential. */
export function originToOpen({ credentials, urls }: Registries, host: string, port: number): string | undefined {
  const named = urls.find((url) => isSameHost(hostOf(url), host) && portOf(url) === port)
  const url = named ?? new URL(`https://${host.includes(':') ? `[${host}]` : host}:${port}`)
  return credentials.some(({ prefix }) => prefix.startsWith(`//${url.host}/`)) ? url.origin : undefined
}

/** Whether any of those origins speaks TLS. */
export function needsAuthority(registries: Registries): boolean {
  const hosts = registries.credentials.flatMap(({ prefix }) =>
    URL.canParse(`https:${prefix}`) ? new URL(`https:${prefix}`) : [],
  )
  const named = registries.urls.map((url) => originToOpen(registries, hostOf(url), portOf(url)))
  const unnamed = hosts.filter(({ host }) => !registries.urls.some((url) => url.host === host))
  return unnamed.length > 0 || named.some((origin) => origin?.startsWith('https:'))
}

export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$|\.$/g, '')
}

export function portOf({ port, protocol }: URL): number {
  return Number(port) || (protocol === 'https:' ? 443 : 80)
}

function isSameHost(a: string, b: string): boolean {
  return a === b || (isThisMachine(a) && isThisMachine(b))
}
