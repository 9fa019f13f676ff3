import { readdirSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { isPort } from '../../protocol/core/grant.ts'
import { textOf } from '../text-file.ts'

const ENV_FILE = /^\.env(\.(?!example$|sample$|template$|dist$).+)?$/
const LOCAL_ADDRESS = /(?:^|[/@\s,=])(?:localhost|127\.0\.0\.1|\[::1\])(?::(\d+))?(?![\w.-])/g
const USUAL_PORTS: Record<string, number> = { postgres: 5432, mysql: 3306, redis: 6379, mongodb: 27017, amqp: 5672 }
/** With the port of the project's own server, its checks would test the person's running copy. */
const MAY_BE_ITS_OWN = /=(http|ws)s?:|^(\w*(APP|SERVER|SITE|WEB|API|DEV|VITE|LISTEN|BIND)_)?(HOST(NAME)?|ADDR(ESS)?)=/
const PATIENCE_MS = 500

/** The ports of this machine that a project's `.env` files name, each with the variable that does. */
export function portsInEnvFiles(root: string): Map<number, string> {
  const ports = new Map<number, string>()
  for (const file of readdirSync(root).filter((name) => ENV_FILE.test(name))) {
    const variables = parseEnv(textOf(join(root, file))) as Record<string, string>
    for (const [name, value] of Object.entries(variables)) {
      for (const [, given] of MAY_BE_ITS_OWN.test(`${name}=${value}`) ? [] : value.matchAll(LOCAL_ADDRESS)) {
        const usual = Object.entries(USUAL_PORTS).find(([scheme]) => value.startsWith(scheme))?.[1]
        const beside = /HOST/.test(name) ? variables[name.replace(/HOST(NAME)?/, 'PORT')] : undefined
        const port = String(given ?? beside ?? usual)
        if (/^\d+$/.test(port) && isPort(port)) ports.set(Number(port), `${name} in ${file}`)
      }
    }
  }
  return ports
}

/** Those at which something listens. Any other would refuse a connection with no sandbox too. */
export async function listeningAmong(ports: number[]): Promise<number[]> {
  const answers = await Promise.all(ports.map(isListening))
  return ports.filter((_, at) => answers[at])
}

function isListening(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host: 'localhost', port, timeout: PATIENCE_MS }, () => {
      resolve(true)
      // A reset, with its greeting unread, would be an error to the service.
      socket.resume().end().unref()
    })
    socket
      .on('timeout', () => socket.destroy())
      .on('error', () => undefined)
      .on('close', () => resolve(false))
  })
}
