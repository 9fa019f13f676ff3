import { afterEach, expect, test, vi } from 'vitest'
import { allCommands } from '../../scripts/reference/program.ts'
import { run } from '../../src/cli/program.ts'
import { temporaryDirectory } from '../support/files.ts'

afterEach(() => void vi.restoreAllMocks())

async function bullpen(...args: string[]) {
  let printed = ''
  for (const stream of [process.stdout, process.stderr]) {
    vi.spyOn(stream, 'write').mockImplementation((text) => {
      printed += text
      return true
    })
  }
  return { code: await run(args, { HOME: temporaryDirectory() }), printed }
}

const listedIn = (page: string) => [...page.matchAll(/^ {2}(\S+) /gm)].map(([, name]) => name)
const everyCommand = allCommands().flatMap(([path]) => (path.includes(' ') ? [] : path))

test.each(['help', '--help', '-h'])(
  '`bullpen %s` fits a screen or two, and ends with how to see more',
  async (word) => {
    const { code, printed } = await bullpen(word)
    const lines = printed.trimEnd().split('\n')
    expect(code).toBe(0)
    expect(lines.length).toBeLessThanOrEqual(45)
    expect(lines.filter((line) => line.length > 80)).toEqual([])
    expect(listedIn(printed)).toEqual(expect.arrayContaining(['spawn', 'send', 'status', 'run']))
    expect(listedIn(printed).length).toBeLessThanOrEqual(22)
    expect(lines.at(-1)).toContain('bullpen help --all')
  },
)

test('`help --all` lists every command once', async () => {
  expect(listedIn((await bullpen('help', '--all')).printed).sort()).toEqual(everyCommand.toSorted())
})

test('a command that the short page leaves out runs, and is explained, suggested and completed', async () => {
  expect(listedIn((await bullpen('help')).printed)).not.toContain('roles')
  expect(await bullpen('roles')).toMatchObject({ code: 0, printed: expect.stringContaining('reviewer') })
  expect(await bullpen('help', 'roles')).toEqual(await bullpen('roles', '--help'))
  expect((await bullpen('help', 'webhooks', 'add')).printed).toContain('--events')
  for (const args of [['rolse'], ['help', 'rolse']])
    expect(await bullpen(...args)).toMatchObject({ code: 2, printed: expect.stringContaining('"roles"') })
  expect((await bullpen('__complete', '--', 'bullpen rol')).printed).toMatch(/^roles\t/)
})
