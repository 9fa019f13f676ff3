import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { MAIN } from '../support/command.ts'
import { systemProgram } from '../support/files.ts'
import { startTeam } from '../support/team.ts'
import { terminal } from '../support/terminal.ts'

test.for([
  ['bash', ['--norc'], 'eval "$(bullpen completion bash)"'],
  ['zsh', ['-f'], 'autoload compinit; compinit -u -D; eval "$(bullpen completion zsh)"'],
  ['fish', ['--no-config'], 'set fish_autosuggestion_enabled 0; bullpen completion fish | source'],
] as const)('%s completes a command, a flag, a choice and a channel', async ([name, flags, load], { skip }) => {
  const team = await startTeam()
  mkdirSync(join(team.directory, 'bin'))
  symlinkSync(MAIN, join(team.directory, 'bin/bullpen'))
  const env = { ...team.env, PATH: `${join(team.directory, 'bin')}:${team.env.PATH}` }
  const shell = terminal({ ...team, env }, [systemProgram(name, skip), ...flags], { cwd: team.repo, skip })
  await expect.poll(shell.screen).toMatch(/[#$%>]/)
  shell.type(`${load}; echo loaded-now | tr a-z A-Z\r`)
  await shell.shows('LOADED-')

  for (const [typed, shown] of [
    ['bullpen sen', 'bullpen send '],
    ['--inte', 'send --intent '],
    ['ques', '--intent question '],
    ['\\#al', 'question \\#alerts'],
  ]) {
    shell.type(`${typed}\t`)
    await shell.shows(shown)
  }
})
