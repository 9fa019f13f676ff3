import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { systemProgram, temporaryDirectory, writeFiles } from './files.ts'

/** A real D-Bus of the test's own, which can start no service. `seen` gives the calls of `Notify`, on one line. */
export async function sessionBus(skip) {
  if (process.platform !== 'linux') skip('only Linux has a session bus')
  const directory = temporaryDirectory()
  const env = { DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(directory, 'bus')}` }
  const policy = '<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/>'
  writeFiles(directory, {
    config: `<busconfig><listen>${env.DBUS_SESSION_BUS_ADDRESS}</listen><policy context="default">${policy}</policy></busconfig>`,
  })
  const run = (name: string, args: string[]) => {
    const child = spawn(systemProgram(name, skip), args, { env, stdio: ['ignore', 'pipe', 'ignore'] })
    const exited = once(child, 'exit')
    onTestFinished(async () => void (child.kill() && (await exited)))
    let printed = ''
    child.stdout.setEncoding('utf8').on('data', (chunk) => {
      printed += chunk
    })
    return () => printed.replace(/\s+/g, ' ')
  }
  await expect
    .poll(run('dbus-daemon', [`--config-file=${join(directory, 'config')}`, '--print-address']))
    .toContain('guid=')
  const seen = run('dbus-monitor', ['--session', 'member=Notify'])
  await expect.poll(seen).toContain('NameLost')
  return { env, seen }
}
