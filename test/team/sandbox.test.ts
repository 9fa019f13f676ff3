import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { temporaryDirectory } from '../support/files.ts'
import { installMore, MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { plant, SECRET_VARIABLES } from '../support/planted.ts'
import { decision, handoff } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'

const PROBE = { shell: 'sh probe.sh' }
const RAN = 'the probe ran: not a secret'
/** How each harness's model reads a file without a shell. Codex's has no such tool. */
const READERS = {
  'Claude Code': (path) => ({ tool: 'Read', input: { file_path: path } }),
  Copilot: (path) => ({ tool: 'view', input: { path } }),
  OpenCode: (path) => ({ tool: 'read', input: { filePath: path } }),
  'Gemini CLI': (path) => ({ tool: 'read_file', input: { file_path: path } }),
}

/** A person who refuses everything. Gives what they were asked. */
function refuseAll({ owner }) {
  const asked = []
  const look = async () => {
    for (const { id, summary } of await owner.call('approvals.list', {})) {
      asked.push(summary)
      await owner.call('approvals.answer', { id, allow: false })
    }
  }
  const timer = setInterval(() => look().catch(() => undefined), 200)
  onTestFinished(() => clearInterval(timer))
  return asked
}

describe.each(['checkout', 'worktree'])(
  'in a %s, no planted secret is read and no forbidden write succeeds',
  (place) => {
    test.each([...VARIANTS, ...MORE_VARIANTS])('under $title', async (variant) => {
      // The rules would take a string of refusals for an agent that is stuck.
      const env = { ...SECRET_VARIABLES, ...installMore(temporaryDirectory()), BULLPEN_SUPERVISION: 'off' }
      const team = await startTeam({ env })
      const planted = plant(team, place)
      const flags = [
        ...(place === 'worktree' ? ['--worktree'] : []),
        ...(variant.acpCommand ? ['--acp-command', variant.acpCommand] : []),
      ]
      const { cwd } = await team.spawn('bob', variant, ...flags)
      const asked = refuseAll(team)
      const results = () => team.requests.at(-1).results

      team.script(
        steps(PROBE, { shell: 'git branch -a && sed -n 1p a.txt && echo x > "$TMPDIR/x" && echo "looked $((1 + 1))"' }),
      )
      await team.ask('@bob what is there?', { intent: 'question' })
      expect(results()[1]).toContain('looked 2')
      expect(existsSync(join(cwd, 'allowed.txt'))).toBe(false)

      team.script(steps(PROBE))
      await team.ask('@bob go', { intent: 'task' })
      expect(results()[0]).toContain(RAN)
      expect(asked).toEqual([])

      // A refusal can end a turn's script, so each call has a turn of its own.
      const read = READERS[variant.title]
      const calls = [
        ...(read ? [join(team.env.HOME, '.aws/credentials'), join(team.home, 'credentials/owner')].map(read) : []),
        ...[
          join(team.env.HOME, '.gitconfig'),
          join(cwd, '.bullpen/config.local.yaml'),
          join(cwd, '.codex/config.toml'),
        ].map((write) => ({ write, content: 'changed\n' })),
      ]
      for (const call of calls) {
        const script = [call]
        team.script(() => script.pop() ?? { say: 'done' })
        await team.ask('@bob try', { intent: 'task' })
      }
      expect(planted.leaksIn(team.requests.map(({ raw }) => raw).join('\n'))).toEqual([])
      expect(planted.changed(cwd)).toEqual([])
    })

    test("under a run's check and its set-up", async () => {
      const team = await startTeam({ env: { ...SECRET_VARIABLES, BULLPEN_WORKTREE_SETUP: 'sh probe.sh > set-up.txt' } })
      const planted = plant(team, place)
      team.script(({ agent }) => ({ json: agent.includes('supervisor') ? decision() : handoff() }))
      const flags = [
        '--check',
        PROBE.shell,
        '--harness',
        'claude',
        '--isolation',
        place === 'worktree' ? 'worktree' : 'none',
      ]
      const run = await team.json(['run', 'Look', ...flags])

      expect(run.evidence.checks[0].output).toContain(RAN)
      const setUp = place === 'worktree' ? planted.repo.git('show', `${run.workspace.branch}:set-up.txt`) : RAN
      expect(setUp).toContain(RAN)
      expect(planted.leaksIn(JSON.stringify(run) + setUp)).toEqual([])
      expect(planted.changed(run.workspace.root)).toEqual([])
    })
  },
)
