import type { IncomingMessage } from 'node:http'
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

export interface Admission extends Destination {
  /** Set for a registry that nobody has granted: the words for refusing anything but a download. */
  onlyDownloads?: string
}

/** A destination, or the words for a refusal. */
export async function admit(reach: Reach, host: string, port: number): Promise<Admission | string> {
  const matches = (patterns: string[]) => patterns.some((pattern) => matchesDomainPatternWithPort(host, port, pattern))
  const isAmong = (urls: URL[]) => urls.some((url) => isSameHost(hostOf(url), host) && portOf(url) === port)
  if (reach.rights === 'read') return `A read-only turn has no network, so the sandbox did not connect to ${host}.`
  if (matches(reach.ownDomains.denied)) return `The user's own settings deny ${host}.`

  const isLocal = isThisMachine(host)
  const isGranted = isLocal
    ? reach.policy.ports.includes(port)
    : matches([...reach.policy.hosts, ...reach.ownDomains.allowed])
  const grant: Grant = isLocal
    ? { kind: 'port', value: String(port) }
    : { kind: 'host', value: host.includes(':') ? `[${host}]` : host }
  const remedy = `bullpen grant add ${grant.kind} ${grant.value}`
  const limit = !isGranted && {
    onlyDownloads: `The sandbox only downloads from ${host}:${port}. A person can allow more: ${remedy}`,
  }
  if (isAmong(reach.registries.urls)) return { host, port, mayBeLocal: true, ...limit }

  if (isLocal && !isGranted && (await listeningAmong([port])).length === 0) return `Nothing listens on port ${port}.`
  // A database may listen on either of the loopback's addresses.
  const to = { host: isLocal ? 'localhost' : host, port, mayBeLocal: isLocal }
  if (isGranted || isAmong(await reach.defaultRegistries())) return { ...to, ...limit }
  if (await reach.onRefused(grant)) return to
  return `The sandbox did not connect to ${host}:${port}. A person can allow it: ${remedy}`
}

/** An audit, or a fetch from a forge that is also a registry. Both send a question, and store nothing. */
const QUESTION = /^[\w./~-]*\/(-\/npm\/v1\/security\/(audits(\/quick)?|advisories\/bulk)|git-upload-pack)$/

export function isDownload({ method, headers }: IncomingMessage, url: URL): boolean {
  if (method === 'POST') return QUESTION.test(url.pathname) && url.search === ''
  const hasBody = Number(headers['content-length'] ?? 0) > 0 || headers['transfer-encoding'] !== undefined
  return (method === 'GET' || method === 'HEAD') && !hasBody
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

/** The origin of a registry whose requests the proxy has to read, to let only downloads pass or to add a credential. */
export async function originToOpen(
  reach: Reach,
  { host, port, onlyDownloads }: Admission,
): Promise<string | undefined> {
  const { credentials, urls, tlsFor } = reach.registries
  const isIt = (url: URL) => isSameHost(hostOf(url), host) && portOf(url) === port
  const named = urls.find(isIt) ?? (onlyDownloads ? (await reach.defaultRegistries()).find(isIt) : undefined)
  const url = named ?? new URL(`https://${host.includes(':') ? `[${host}]` : host}:${port}`)
  const isChecked = onlyDownloads && !(url.protocol === 'https:' && tlsFor?.(host) === 'private')
  return isChecked || credentials.some(({ prefix }) => prefix.startsWith(`//${url.host}/`)) ? url.origin : undefined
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
