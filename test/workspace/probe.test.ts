import { realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { obstacleBehind, probeSandbox } from '../../src/workspace/sandbox/probe.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

const RESTRICTED = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns'
const STOCK_PROFILE = '/etc/apparmor.d/bwrap-userns-restrict'
const NO_MAP = 'bwrap: setting up uid map: Permission denied'

const behind = (files: Record<string, string>, complaint = NO_MAP, path = '/nowhere') =>
  obstacleBehind(complaint, path, (file) => files[file])

test.runIf(process.platform === 'linux')("missing programs are named, with the system's own installer", async () => {
  const PATH = writeFiles(
    temporaryDirectory(),
    Object.fromEntries(['dnf', 'rg', 'bash', 'which'].map((name) => [name, '#!/bin/sh\n'])),
  )
  expect(await probeSandbox({ PATH })).toEqual({
    cause: 'bubblewrap and socat are not installed',
    cure: 'Run: sudo dnf install bubblewrap socat',
  })
})

test("AppArmor's restriction is cured by a profile for the real path of bubblewrap", () => {
  const program = join(writeFiles(temporaryDirectory(), { bwrap: '#!/bin/sh\n' }), 'bwrap')
  const links = temporaryDirectory()
  symlinkSync(program, join(links, 'bwrap'))
  const { cause, cure } = behind({ [RESTRICTED]: '1\n' }, NO_MAP, links)
  expect(cause).toMatch(/^AppArmor.*setting up uid map/)
  expect(cure).toBe(
    `Run: echo 'abi <abi/4.0>, profile bwrap ${realpathSync(program)} flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`,
  )
})

test("Ubuntu's own profile is switched off first, and is blamed with the restriction off only for what it stops", () => {
  const files = { [RESTRICTED]: '0\n', [STOCK_PROFILE]: 'profile' }
  const nested = 'apply-seccomp: write /proc/self/setgroups: Permission denied'
  for (const { cure } of [behind(files, nested), behind({ ...files, [RESTRICTED]: '1\n' })])
    expect(cure).toContain(`Run: sudo ln -sf ${STOCK_PROFILE} /etc/apparmor.d/disable/ && echo 'abi`)
  expect(behind(files).cause).not.toContain('AppArmor')
})

test.each([
  ['/proc/sys/kernel/unprivileged_userns_clone', 'kernel.unprivileged_userns_clone=1'],
  ['/proc/sys/user/max_user_namespaces', 'user.max_user_namespaces=15000'],
])('a zero in %s is cured now and for the next boot', (file, line) => {
  expect(behind({ [file]: '0\n' }).cure).toBe(
    `Run: echo ${line} | sudo tee /etc/sysctl.d/60-user-namespaces.conf && sudo sysctl -w ${line}`,
  )
})

test('a container is not told to load a profile', () => {
  const { cure } = behind({ '/.dockerenv': '', [RESTRICTED]: '1\n' })
  expect(cure).toMatch(/^On its host.*--security-opt seccomp=unconfined/)
  expect(cure).not.toContain('apparmor_parser')
})
