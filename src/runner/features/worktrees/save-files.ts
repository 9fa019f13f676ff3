import { mkdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { checkoutAround } from '../../../lib/checkout.ts'
import { writePrivateFile } from '../../../lib/private-file.ts'
import { drained } from '../../../lib/queues.ts'
import { count } from '../../../lib/text.ts'
import { explain } from '../../../protocol/core/errors.ts'
import { toName } from '../../../protocol/core/names.ts'
import { askGit, git, isCheckout } from '../../../workspace/git/git.ts'
import { folderFor, worktreeAround } from '../../../workspace/git/private/places.ts'
import { isWithin, realPath } from '../../../workspace/paths.ts'
import { uncommittedTree } from '../../../workspace/worktree/uncommitted.ts'
import type { SessionHooks, WatchedContext } from '../../core/feature.ts'

/** Where the last copy took no longer than this, the next is made while the model thinks. Elsewhere the prompt waits for it. */
const QUICK_MS = 300
/** By then the prompt is on its way. */
const AFTER_PROMPT_MS = 100

/** In a person's checkout, saves the uncommitted files at the start of each turn that may write. */
export function saveFiles({ machine, spec, name, activity }: WatchedContext): SessionHooks {
  const root = checkoutAround(realPath(spec.cwd)) ?? realPath(spec.cwd)
  // A repository of dotfiles takes in the whole home, secrets included.
  if (worktreeAround(spec.cwd) || !isCheckout(root) || isWithin(root, realPath(homedir()))) return {}
  const saving = pLimit(1)
  let due: { turnId: string; timer: NodeJS.Timeout } | undefined
  let lastTurnId: string | undefined
  let tookMs = Number.POSITIVE_INFINITY
  let lastNotice = ''

  async function save(turnId: string): Promise<void> {
    const beganMs = performance.now()
    const { tree, leftOut } = await uncommittedTree(root)
    if (tree) await keep(root, tree, `refs/bullpen/turns/${toName(name, 'agent')}-${turnId}`, machine.homeRoot)
    tookMs = performance.now() - beganMs
    const notice = leftOut.length > 0 ? `${count(leftOut.length, 'untracked file')}, such as ${leftOut[0]}` : ''
    if (notice && notice !== lastNotice) activity.add('status', `There was no room to save ${notice}.`)
    lastNotice = notice
  }

  function run(turnId: string): Promise<void> {
    return saving(save, turnId).catch((error: unknown) =>
      activity.add('status', `Uncommitted files were not saved before this turn. ${explain(error)}`),
    )
  }

  function take(): string | undefined {
    const turnId = due?.turnId
    clearTimeout(due?.timer)
    due = undefined
    return turnId
  }

  function start(): void {
    const turnId = take()
    if (turnId) void run(turnId)
  }

  return {
    async section({ wake: { turn } }) {
      if (turn?.rights !== 'write' || turn.id === lastTurnId) return undefined
      take()
      lastTurnId = turn.id
      if (tookMs > QUICK_MS) await run(turn.id)
      else due = { turnId: turn.id, timer: setTimeout(start, AFTER_PROMPT_MS).unref() }
      return undefined
    },
    onSelfStarted(turnId, rights) {
      if (rights !== 'write') return
      lastTurnId = turnId
      void run(turnId)
    },
    glimpse({ type }) {
      if (type === 'tool-call') start()
      if (type === 'turn-ended') take()
    },
    async close() {
      take()
      await drained(saving)
    },
  }
}

async function keep(root: string, tree: string, ref: string, homeRoot: string): Promise<void> {
  const same = await git(root, 'for-each-ref', '--format=%(refname)', '--points-at', tree, 'refs/bullpen/turns')
  // By this the runner finds the repositories whose refs it has to expire.
  const folder = join(homeRoot, 'worktrees', folderFor(root))
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  writePrivateFile(join(folder, '.origin'), root, { fsync: false })
  await git(root, 'update-ref', ref, tree)
  // An earlier copy of the same files would expire sooner.
  for (const earlier of same.split('\n').filter((one) => one && one !== ref))
    await askGit(root, 'update-ref', '-d', earlier)
}
