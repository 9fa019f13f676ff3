import { matchesDomainPattern } from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js'

// What the user's settings for package managers say of a registry's certificate.

/** With `private`, the package manager has a certificate or an authority for that host, which the proxy cannot stand in for. */
export type OwnTls = 'unverified' | 'private'

interface TlsSettings {
  /** The text of all settings for npm and Yarn, and of all for pip and uv. */
  npm: string
  python: string
  /** The hosts for which Yarn has files of their own, such as `*.example.com`. */
  yarnsOwn: string[]
}

const COMMENT = /[#;].*/g
const CLIENT_CERTIFICATE = /^[^#;\n]*client[-_]cert/im
const NPM_UNVERIFIED = /^[^#;\n]*(strict[-_]?ssl\W+false|NODE_TLS_REJECT_UNAUTHORIZED=0)/im
/** Its value may go on over indented lines, and ends at the next option. */
const UNVERIFIED_HOSTS = /(?:trusted|insecure)[-_]host((?:(?! --).|\n[ \t])*)/gi
const NPM_DEFAULT = /^registry\.(npmjs\.org|yarnpkg\.com)$/
const PUBLIC = /(^|\.)(npmjs\.org|yarnpkg\.com|pypi\.org|pythonhosted\.org)$/

/** A setting holds only for the hosts that the same package managers' settings name. */
export function tlsIn({ npm, python, yarnsOwn }: TlsSettings, host: string): OwnTls | undefined {
  const isIn = (text: string) => text.split(/[^\w.-]+/).includes(host)
  const isPrivate =
    yarnsOwn.some((glob) => matchesDomainPattern(host, glob)) || (CLIENT_CERTIFICATE.test(python) && isIn(python))
  if (isPrivate && !PUBLIC.test(host)) return 'private'
  const isUnverified =
    (NPM_UNVERIFIED.test(npm) && (NPM_DEFAULT.test(host) || isIn(npm))) ||
    [...python.replace(COMMENT, '').matchAll(UNVERIFIED_HOSTS)].some(([, hosts = '']) => isIn(hosts))
  return isUnverified ? 'unverified' : undefined
}
