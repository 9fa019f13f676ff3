import { join } from 'node:path'
import { isThisMachine } from '../../protocol/core/grant.ts'
import { homeOf } from '../paths.ts'
import { SHIM_FOLDER, writeShims } from './bwrap-shim.ts'
import { hookLimits } from './git-shims.ts'
import { LIMITS_FILE, type Limits } from './launcher.ts'
import { hostOf, portOf } from './network.ts'
import { lockedWithin } from './policy.ts'
import { eitherSide, HAS_OWN_LOOPBACK, INNER_PROXY_PORT, preludeText } from './prelude.ts'
import type { Sandbox } from './sandbox.ts'
import { writeTemporaryHome } from './temporary-home.ts'
import { proxyVariables } from './variables.ts'

/** Writes what each command reads as it starts: its shell's prelude, and the launcher's limits. */
export function writeCommandFiles(sandbox: Sandbox): void {
  const { directory, policy, rights, proxy, registries, options, gitSettings, safePath } = sandbox
  const { git } = options.workspace
  const unsafe = (options.env.PATH ?? '').split(':').filter((entry) => entry && !safePath.split(':').includes(entry))
  const local = registries.urls.filter((url) => isThisMachine(hostOf(url))).map(portOf)
  const address = `http://${proxy.login}@127.0.0.1:${HAS_OWN_LOOPBACK ? INNER_PROXY_PORT : proxy.port}`
  const inside = preludeText({
    withheld: policy.withheld,
    variables: { ...sandbox.variables(rights), ...proxyVariables(address), BULLPEN_SANDBOX: rights },
    programs: [
      writeTemporaryHome(directory, homeOf(options.env)),
      ...(gitSettings.local || git?.private ? [join(directory.path, 'bin')] : []),
      ...unsafe,
    ],
    ports: rights === 'write' ? [...new Set([...policy.ports, ...local])] : [],
    login: directory.write('login', proxy.login),
  })
  directory.write('prelude.sh', sandbox.covers(rights) ? eitherSide(directory.path, rights, inside) : '')
  const limits: Limits = {
    hidden: policy.hidden,
    writable: sandbox.writable(rights),
    locked: rights === 'write' ? lockedWithin(policy) : [],
    withheld: policy.withheld,
    hook: git && !git.private && rights === 'write' ? hookLimits(git) : undefined,
    proxy: { port: proxy.port, socket: directory.socket },
    prelude: sandbox.prelude,
    ...writeShims(directory, SHIM_FOLDER, policy, safePath),
    path: safePath,
  }
  directory.write(LIMITS_FILE, JSON.stringify(limits))
}
