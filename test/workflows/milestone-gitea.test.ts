import { expect, onTestFinished, test, vi } from 'vitest'
import { giteaProgram, startGitea } from '../gitea/server.ts'
import { temporaryDirectory } from '../support/files.ts'
import { milestoneRig } from '../support/milestones.ts'

/** Values of Gitea's `pull_request.status`. */
const [CHECKING, CHECK_FAILED] = [1, 4]

const until = (find) => vi.waitUntil(find, { timeout: 400_000, interval: 250 })

test.skipIf(!giteaProgram())(
  'Gitea is made to repeat a check that failed, and one that it never ends holds no other merge up',
  { timeout: 900_000 },
  async () => {
    const gitea = await startGitea(temporaryDirectory())
    onTestFinished(gitea.close)
    const { begin, asked, answer, get, call, rested, roles, hosted, turns } = await milestoneRig({
      gitea,
      env: { BULLPEN_CI_GRACE_SECONDS: '0', BULLPEN_POLL_SECONDS: '5' },
    })
    await hosted.addIssue({ title: 'Second', body: 'Do it.' })
    roles.propose = () => ({ issues: [1, 2].map((number) => ({ number, needsPlan: false })) })
    roles.implement = ({ write, agent }) => write({ [agent]: 'done\n' }) && {}
    await begin()
    await until(async () => (await call('approvals.list', {})).length === 2)
    const [first, second] = (await call('approvals.list', {})).sort((a, b) => a.summary.localeCompare(b.summary))
    expect([first, second]).toMatchObject([{ judgement: 'merge' }, { judgement: 'merge' }])
    const [stuck, failed] = (await get()).issues.map(({ pull }) => pull)
    await expect.poll(async () => (await hosted.api('GET', `/pulls/${failed.number}`)).mergeable).toBe(true)
    gitea.sql(`
      UPDATE pull_request SET status = iif("index" = ${stuck.number}, ${CHECKING}, ${CHECK_FAILED});
      CREATE TRIGGER stuck AFTER UPDATE ON pull_request WHEN new."index" = ${stuck.number}
        BEGIN UPDATE pull_request SET status = ${CHECKING} WHERE id = new.id; END`)

    let aheadMs = 0
    const { now } = Date
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + aheadMs)
    onTestFinished(() => clock.mockRestore())
    const issue = async (number: number) => (await get()).issues[number - 1]
    const isUndecided = async (number: number) =>
      (await issue(number)).detail === 'waiting for the forge to work out whether it can be merged'

    await answer(first)
    await until(() => isUndecided(1))
    await answer(second)
    await until(async () => (await issue(2)).detail === 'waiting for #1 to merge')
    aheadMs += 61_000
    await until(async () => (await issue(1)).pull.head !== stuck.head && isUndecided(1))
    aheadMs += 61_000
    await until(() => isUndecided(2))
    aheadMs += 61_000
    await until(async () => (await issue(2)).stage === 'merged')
    expect(hosted.git('rev-parse', 'main^2^', 'main^{tree}')).toBe(
      hosted.git('rev-parse', failed.head, `${failed.head}^{tree}`),
    )
    expect(await call('approvals.list', {})).toEqual([])

    await until(async () => hosted.git('branch', '--contains', 'main').includes('bullpen/') && isUndecided(1))
    aheadMs += 31 * 60_000
    const help = await asked('help')
    expect(help.summary).toContain('the forge cannot say whether it can be merged')
    gitea.sql('DROP TRIGGER stuck')
    await answer(help)
    expect((await rested()).detail).toBe('2 of 2 merged')
    expect(turns.filter(({ agent }) => !agent.endsWith('lead')).length).toBe(4)
  },
)
