import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { definitionFor } from '../../src/cli/hub/service/definitions.ts'
import { MAIN } from '../support/command.ts'
import { writeFiles } from '../support/files.ts'
import { freshMachine, isRunning } from '../support/team.ts'

/** Records its arguments, and starts and stops the hub as the real program would. */
const STAND_IN = `#!/bin/sh
echo "\${0##*/} $*" >> "$HOME/calls"
[ -e "$HOME/refuse" ] && { echo "Failed to connect to bus" >&2; exit 1; }
case "$*" in
  *restart*|bootstrap*|kickstart*) "${process.execPath}" "${MAIN}" up ;;
  *disable*|bootout*) "${process.execPath}" "${MAIN}" down ;;
esac
`

async function withStandIns() {
  const machine = await freshMachine()
  const { HOME } = machine.env
  writeFiles(HOME, { 'bin/systemctl': STAND_IN, 'bin/launchctl': STAND_IN })
  writeFiles(HOME, { '.profile': 'printf "Welcome"\nPATH="/opt/from login:$PATH"\n' })
  // The stand-ins are all there is on this PATH, so the machine's own programs cannot be reached.
  const env = { PATH: join(HOME, 'bin'), SHELL: '/bin/sh', XDG_CONFIG_HOME: '', ANTHROPIC_API_KEY: 'dummy-key' }
  const calls = () => readFileSync(join(HOME, 'calls'), 'utf8').trim().split('\n')
  return { ...machine, HOME, calls, options: { env } }
}

test.each([
  ['systemd', '.config/systemd/user', /^systemctl --user daemon-reload,.* enable bullpen-\w+\.service,.* restart /],
  ['launchd', 'Library/LaunchAgents', /^launchctl enable gui\/\d+\/local\.bullpen-\w+,launchctl bootstrap gui\/\d+ \//],
])('a %s service takes over from a running hub, and can be installed again and removed', async (init, place, said) => {
  const { json, run, HOME, calls, options, home } = await withStandIns()
  const { pid } = await json(['up'])
  const { stdout, stderr } = await run(['--json', 'service', 'install', '--init', init], options)
  const { file, path } = JSON.parse(stdout)
  expect(dirname(file)).toBe(join(HOME, place))
  expect(calls().join()).toMatch(said)
  expect(await isRunning(pid)).toBe(false)
  expect(path).toMatch(/^\/opt\/from login:/)
  expect(path).not.toContain(options.env.PATH)
  const text = readFileSync(file, 'utf8')
  for (const part of [path, home, join(home, 'bin/launch')]) expect(text).toContain(part)
  expect(text).not.toContain('dummy-key')
  expect(stderr).toMatch(/does not get .*ANTHROPIC_API_KEY/)

  await json(['service', 'install', '--init', init], options)
  await json(['restart'], options)
  expect(calls().at(-1)).toMatch(/restart|kickstart/)
  await json(['status'])
  expect(await json(['service', 'remove', '--init', init], options)).toEqual({ file, removed: true })
  expect(existsSync(file)).toBe(false)
  expect(await json(['down'])).toEqual({ stopped: false })
  expect((await json(['service', 'remove', '--init', init], options)).removed).toBe(false)
})

test('a refusal is passed on, and leaves no file and the hub running', async () => {
  const { json, error, HOME, options } = await withStandIns()
  const { pid } = await json(['up'])
  writeFiles(HOME, { refuse: '' })
  const install = ['service', 'install', '--init', 'systemd']
  expect((await error(install, options)).message).toContain('Failed to connect to bus')
  expect((await error(install, { env: { ...options.env, PATH: HOME } })).message).toContain('no systemctl on PATH')
  expect((await json(['service', 'remove', '--init', 'systemd'], options)).removed).toBe(false)
  expect(await isRunning(pid)).toBe(true)
})

test('paths stay text in both kinds of file', () => {
  const odd = '/a "b" & <c> 100% $D\\'
  const job = { command: ['/node', odd], directory: '/h', env: { PATH: odd }, log: '/100%' }
  const unit = definitionFor('systemd', '/u', {}, '').text(job)
  expect(unit).toContain(String.raw`ExecStart="/node" "/a \"b\" & <c> 100%% $$D\\"`)
  expect(unit).toContain(String.raw`Environment="PATH=/a \"b\" & <c> 100%% $D\\"`)
  expect(definitionFor('launchd', '/u', {}, '').text(job)).toContain(
    '<string>/a "b" &#38; &#60;c&#62; 100% $D\\</string>',
  )
})
