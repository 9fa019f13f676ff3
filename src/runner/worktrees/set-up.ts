import { dirname, join } from 'node:path'
import { inOrder } from '../../lib/queues.ts'
import { sha256 } from '../../lib/sha256.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import { claimWorktree, folderFor, placeOf, readRecord, writeRecord } from '../../workspace/git/private/places.ts'
import { realPath } from '../../workspace/paths.ts'
import { filesToCopy } from '../../workspace/worktree/copies.ts'
import { claimPorts } from '../../workspace/worktree/ports.ts'
import { type SetUp, setUpWorktree } from '../../workspace/worktree/setup.ts'
import { harnessEnvironment } from '../machine/environment.ts'
import { commandsFor, directoryOf, projectOf, type Use } from './use.ts'

export const KEPT_INSTALLS = 'installs'

/**
 * Brings a worktree's submodules, copied files and installs up to date with what is checked out in it. It does next to
 * nothing if they are. What failed is in the result.
 */
export function ensureSetUp(use: Use, root: string, onInstall?: (command: string) => void): Promise<SetUp> {
  const { machine, signal } = use
  const setUp = () => {
    const { root: project, settings, worktrees } = projectOf(use)
    // A worktree that 0.1.0 made gets here without having been opened, so it has no record yet.
    claimWorktree(root)
    claimPorts(dirname(dirname(root)), root)
    return setUpWorktree(root, {
      run: commandsFor(use, { keepsFiles: true }),
      within: directoryOf(use),
      copyFiles: settings.worktreeCopy,
      setupCommand: settings.worktreeSetup,
      kept: {
        directory: join(realPath(machine.sandboxDirectories.caches), folderFor(project), KEPT_INSTALLS),
        env: harnessEnvironment(machine.env, settings.env),
        // With no sandbox, an install links to other caches.
        context: [settings.env, use.permissions === 'full'],
        others: [project, worktrees, join(dirname(worktrees), 'ci')].map(realPath),
      },
      signal,
      onInstall,
    })
  }
  return inOrder(`set up ${root}`, setUp, signal)
}

/** Throws if a worktree has never had what it needs. A later failure may be the work's own, which its author can mend. */
export function assertReady({ wasReady, steps }: SetUp): void {
  const failure = steps.find(({ failure, isNeeded }) => failure && isNeeded)?.failure
  if (failure && !wasReady) throw new BullpenError('conflict', failure, 'The setting `worktree_setup` gives another.')
}

/** Changes when a new checkout of the same tree would be set up otherwise. */
export async function setupDigest(use: Use): Promise<string> {
  const { root, settings } = projectOf(use)
  const { worktreeSetup, worktreeCopy, env } = settings
  return sha256(JSON.stringify([worktreeSetup, worktreeCopy, env, await filesToCopy(root, worktreeCopy)]))
}

/** Runs `worktree_teardown` once, in a worktree whose set-up has begun. Its failure keeps nothing from being removed. */
export async function tearDown(use: Use, root: string): Promise<void> {
  const { machine, signal } = use
  const command = projectOf(use).settings.worktreeTeardown
  if (!command || !placeOf(root) || readRecord(root, 'setup') === '' || readRecord(root, 'torn-down') !== '') return
  try {
    const result = await commandsFor({ ...use, workflow: undefined })(command, root)
    if (result.exitCode !== 0) throw new Error(`\`${command}\` ${verdictOf(result)}: ${result.output}`)
  } catch (error) {
    signal.throwIfAborted()
    machine.log.warn({ err: error, root }, 'the tear-down of a worktree failed')
  }
  writeRecord(root, 'torn-down', 'yes')
}
