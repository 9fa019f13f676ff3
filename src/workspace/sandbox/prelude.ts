import { shellWord } from '../../lib/text.ts'
import type { Rights } from '../../protocol/core/fields.ts'

// The script that a command's shell reads first, in whichever sandbox. It has to suit sh, bash and zsh alike.

/** Where the proxy is on a sandbox's own loopback. Claude Code and the sandbox runtime both put it here. */
export const INNER_PROXY_PORT = 3128
/** A harness with a proxy of its own reaches ours by asking that for this host. */
export const PROXY_HOST = 'bullpen.invalid'
/** Only on Linux does each command have a loopback of its own. */
export const HAS_OWN_LOOPBACK = process.platform === 'linux'

export const READ_ONLY_OUTSIDE =
  'This turn is read-only, so commands run only in the sandbox. Any command may run there.'

const NAME = /^[A-Za-z_]\w*$/

export interface Prelude {
  withheld: string[]
  variables: Record<string, string>
  /** Put back on the PATH. */
  programs: string[]
  /** Ports of the machine's loopback that are to show on the sandbox's. */
  ports: number[]
  /** A file that holds the proxy's `user:password`. */
  login: string
}

/** A shell's test for being in no sandbox. No sandbox can write its own directory. */
export function isOutside(directory: string): string {
  return `[ -w ${shellWord(directory)} ]`
}

/** A harness has its shell read the same script for a command that it lets out. `inside` is for the others. */
export function eitherSide(directory: string, rights: Rights, inside: string): string {
  const refusal = `echo ${shellWord(READ_ONLY_OUTSIDE)} >&2; exit 1`
  const outside = rights === 'read' ? refusal : `export PATH=${shellWord(`${directory}/bin`)}:"$PATH"`
  return `if [ -n "\${BULLPEN_SANDBOX-}" ]; then :\nelif ${isOutside(directory)}; then\n${outside}\nelse\n${inside}fi\n`
}

export function preludeText({ withheld, variables, programs, ports, login }: Prelude): string {
  const exported = Object.entries(variables).filter(([name]) => NAME.test(name))
  const forwarded = HAS_OWN_LOOPBACK ? ports.filter((port) => port !== INNER_PROXY_PORT) : []
  // Socat has a syntax of its own, in which any character of a path has to be escaped.
  const file = login.replace(/[^\w/.-]/g, '\\$&')
  const proxied = (port: number) =>
    `PROXY:127.0.0.1:127.0.0.1:${port},proxyport=${INNER_PROXY_PORT},proxy-authorization-file=${file}`
  return [
    ...withheld.filter((name) => NAME.test(name)).map((name) => `unset ${name}`),
    ...exported.map(([name, value]) => `export ${name}=${shellWord(value)}`),
    ...(programs.length > 0 ? [`export PATH=${shellWord(programs.join(':'))}:"$PATH"`] : []),
    ...forwarded.flatMap((port) => [
      forwarder(`TCP4-LISTEN:${port},bind=127.0.0.1`, shellWord(proxied(port))),
      forwarder(`TCP6-LISTEN:${port},bind=[::1]`, shellWord(proxied(port))),
    ]),
    ...(HAS_OWN_LOOPBACK
      ? [untilListening(INNER_PROXY_PORT, 'tcp*'), ...forwarded.map((port) => untilListening(port, 'tcp'))]
      : []),
    '',
  ].join('\n')
}

/** It is no job of the shell's, so `wait` does not wait for it. It ends with the sandbox. `to` is a shell word. */
export function forwarder(from: string, to: string): string {
  return `(socat '${from},fork,reuseaddr,backlog=128' ${to} >/dev/null 2>&1 &)`
}

function untilListening(port: number, tables: string): string {
  const entry = `:${port.toString(16).toUpperCase().padStart(4, '0')} 0*:0000 0A`
  return `(n=0; until command grep -q '${entry}' /proc/net/${tables} || [ $((n += 1)) -gt 1000 ]; do sleep 0.003; done)`
}
