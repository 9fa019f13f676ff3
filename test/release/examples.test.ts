import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { allCommands } from '../../scripts/reference/program.ts'
import { addAllCommands, withHarnessArgumentsApart } from '../../src/cli/commands.ts'
import { EXAMPLES } from '../../src/cli/help.ts'
import { buildProgram } from '../../src/cli/program.ts'
import { Shell } from '../../src/cli/shell/shell.ts'
import { CHECKOUT } from '../support/files.ts'
import { commandsOf, PAGES, textOf } from '../support/manual.ts'

const PARSED = new Error('The parser has taken it.')

/** Splits a line as a shell would, and has the real parser take it. No action runs, and no hook that would start a hub. */
function parse(line: string) {
  const printed = execFileSync('/bin/sh', ['-fc', `printf '%s\\0' ${line}`], { encoding: 'utf8', env: {} })
  const program = buildProgram(new Shell({}, false, []), addAllCommands)
  const [, ...args] = printed.split('\0').slice(0, -1)
  program.hook('preAction', (_, command) => {
    if (command === program) expect(program.args).toEqual([])
    throw PARSED
  })
  expect(() => program.parse(withHarnessArgumentsApart(args), { from: 'user' }), line).toThrow(PARSED)
}

test('every command has an example in the help, which the parser takes', () => {
  const examples = Object.values(EXAMPLES).flat()
  const commands = allCommands().flatMap(([path]) => (path.includes(' ') ? [] : path))
  expect(examples.map((example) => example.split(' ')[0]).sort()).toEqual(commands.sort())
  for (const example of examples) parse(`bullpen ${example}`)
})

test("the parser takes every command in the manual's shell blocks", () => {
  const lines = PAGES.flatMap((page) =>
    commandsOf(page)
      // Up to a pipe, a redirection or a substitution: test/team/examples.test.ts is where they run.
      .flatMap((line) => /(?:^|\| |^\w+=\S+ )(bullpen(?:'[^']*'|"[^"`(]*"|[^|<>&;'"`()])*)/.exec(line)?.[1] ?? [])
      .map((line) => ({ page, line })),
  )
  expect(lines.length).toBeGreaterThan(50)
  for (const { page, line } of lines) expect.soft(() => parse(line), `${page}: ${line}`).not.toThrow()
})

test("the manual's links lead somewhere", () => {
  for (const page of PAGES) {
    for (const [, target] of textOf(page)
      .replace(/`[^`]*`/g, '')
      .matchAll(/\]\((?!\w+:)([^)#]+)/g)) {
      expect.soft(existsSync(join(CHECKOUT, dirname(page), target)), `${page}: ${target}`).toBe(true)
    }
  }
})
