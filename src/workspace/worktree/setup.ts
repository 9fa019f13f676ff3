import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { inOrder } from '../../lib/queues.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import type { RunCommand } from '../exec/commands.ts'
import { fieldsOf, git } from '../git/git.ts'
import { HostileDirectory } from '../git/private/hostile.ts'
import { originOf, type Place, readRecord, trustedPlace, writeRecord } from '../git/private/places.ts'
import { copyIgnored, ignoredIn } from './copies.ts'
import { digestOfInputs, keyOf } from './install-inputs.ts'
import { type Install, installsFor, LOCK_FILES } from './installs.ts'
import { keepInstall, reuseInstall } from './kept-installs.ts'
import { updateSubmodules } from './submodules.ts'

const Step = z.object({
  directory: z.string(),
  command: z.string(),
  digest: z.string(),
  isReused: z.boolean(),
  /** Null if it worked. */
  failure: z.string().nullable(),
  /** Whether work cannot begin without it. */
  isNeeded: z.boolean(),
})
type Step = z.infer<typeof Step>

/** What a worktree has been given. */
const SetUp = z.object({
  copied: z.record(z.string(), z.string()).default({}),
  submodules: z.array(z.string()).default([]),
  /** What went wrong besides an install. */
  otherFailures: z.array(z.string()).default([]),
  steps: z.array(Step).default([]),
  /** Whether the installs have been tried to the end, and whether all that were needed have ever worked. */
  wasTried: z.boolean().default(false),
  wasReady: z.boolean().default(false),
})
export type SetUp = z.infer<typeof SetUp>

export interface WorktreeSetup {
  run: RunCommand
  /** The directory that the work is in, from the top. */
  within: string
  copyFiles: string[]
  /** Undefined to detect it, and empty for none. */
  setupCommand: string | undefined
  /** Where installs are kept, the environment that they run in, and the directories that they must not lead into. */
  kept: { directory: string; env: Record<string, string>; context: unknown; others: string[] }
  signal: AbortSignal
  onInstall?: ((command: string) => void) | undefined
}

const INSTALLED = /^(node_modules|\.venv|.+\.egg-info)$/
const OUTPUT_CHARACTERS = 1000

export function setUpOf(root: string): SetUp {
  return SetUp.safeParse(tryJson(readRecord(root, 'setup'))).data ?? SetUp.parse({})
}

export function failuresOf({ otherFailures, steps }: SetUp): string[] {
  return [...otherFailures, ...steps.flatMap(({ failure }) => failure ?? [])]
}

/** What would install the dependencies at the top of a checkout. */
export function detectSetup(root: string): string | null {
  return (
    installsFor(root, root, '', [])
      .map(({ command }) => command)
      .join(' && ') || null
  )
}

function change(root: string, changes: Partial<SetUp>): SetUp {
  const setUp = { ...setUpOf(root), ...changes }
  const text = JSON.stringify(setUp)
  if (text !== readRecord(root, 'setup')) writeRecord(root, 'setup', text)
  return setUp
}

/** For a set-up that could not be carried through. Gives all that has failed. */
export function noteFailure(root: string, failure: string): string[] {
  return failuresOf(change(root, { otherFailures: [...setUpOf(root).otherFailures, failure] }))
}

/** The installs that a worktree is to have. */
export async function installsOf(
  root: string,
  { within, setupCommand }: Pick<WorktreeSetup, 'within' | 'setupCommand'>,
) {
  const files = await filesOf(root)
  const theirs = originOf(trustedPlace(root) as Place)
  return { files, installs: planned(installsFor(root, theirs, within, files), setupCommand) }
}

/** The part of the set-up that runs none of the project's code. */
export async function giveFiles(root: string, copyFiles: string[]): Promise<SetUp> {
  const { ready, failures } = await updateSubmodules(root)
  const copied = await copyIgnored(originOf(trustedPlace(root) as Place), root, copyFiles, setUpOf(root).copied)
  return change(root, { copied, submodules: ready, otherFailures: failures })
}

/** Gives a worktree what git does not. An install runs again only if it failed, or what it depends on has changed. */
export async function setUpWorktree(root: string, setup: WorktreeSetup): Promise<SetUp> {
  const place = trustedPlace(root) as Place
  const before = await giveFiles(root, setup.copyFiles)
  const { files, installs } = await installsOf(root, setup)
  const isUntouched = readRecord(root, 'untouched') !== ''
  if (isUntouched) writeRecord(root, 'untouched', '')
  const wasDoneByEarlierVersion = !before.wasTried && existsSync(join(place.admin, 'bullpen-furnished'))
  const isPlanned = (step: Step) => installs.some(({ directory }) => directory === step.directory)
  const elsewhere = before.steps.filter((step) => !isPlanned(step) && !step.failure && setup.setupCommand === undefined)
  const steps: Step[] = []
  for (const install of installs) {
    const { directory, command, isGuess } = install
    const digest = await digestOfInputs(root, install, files)
    const done = before.steps.find((step) => step.digest === digest && !step.failure)
    const step = { directory, command, digest, isReused: false, failure: null, isNeeded: !isGuess }
    if (done || (wasDoneByEarlierVersion && !isGuess)) {
      steps.push(done ?? step)
      continue
    }
    // One that is cut short has undone the last.
    change(root, { steps: [...steps, ...elsewhere], wasTried: false })
    const { env, context } = setup.kept
    const key = isUntouched ? await keyOf(root, install, files, env, [context, before.copied]) : null
    steps.push({ ...step, ...(await (key ? reuseOrInstall(root, install, key, setup) : run(root, install, setup))) })
  }
  const wasReady = before.wasReady || steps.every(({ failure, isNeeded }) => !failure || !isNeeded)
  return change(root, { steps: [...steps, ...elsewhere], wasTried: true, wasReady })
}

function planned(detected: Install[], command: string | undefined): Install[] {
  if (command === undefined) return detected
  if (command === '') return []
  const same = detected.find((install) => install.directory === '' && install.command === command)
  return [{ directory: '', command, kind: same?.kind ?? 'configured', isGuess: false }]
}

async function filesOf(root: string): Promise<string[]> {
  return fieldsOf(await git(root, 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).sort()
}

/** Worktrees that want the same install at once wait for the first, and copy it. */
async function reuseOrInstall(root: string, install: Install, key: string, setup: WorktreeSetup) {
  const { kept, signal } = setup
  const place = join(kept.directory, key)
  const first = async () => {
    if (existsSync(place)) return undefined
    const before = await ignoredIn(root)
    const outcome = await run(root, install, setup)
    const made = outcome.failure ? [] : (await ignoredIn(root)).filter((path) => !before.includes(path))
    // A copy would lack what it did to other files.
    if (made.length === 0 || (await git(root, '--no-optional-locks', 'status', '--porcelain', '-unormal')))
      return outcome
    const paths = made.map((path) => path.replace(/\/$/, ''))
    // A full disk, say, costs only the next worktree's time.
    await keepInstall(place, root, paths, kept.others, signal).catch(() => signal.throwIfAborted())
    return outcome
  }
  const installed = await inOrder(place, first, signal)
  return installed ?? ((await reuseInstall(place, root, signal)) ? { isReused: true } : run(root, install, setup))
}

async function run(root: string, { directory, command }: Install, setup: WorktreeSetup) {
  const files = new HostileDirectory(root)
  const locks = LOCK_FILES.map((name) => join(directory, name)).filter((path) => files.stamp(path) === '')
  setup.onInstall?.(command)
  const result = await setup.run(command, join(root, directory)).finally(() => {
    for (const path of locks) files.remove(path)
  })
  // A project need not ignore what its owner has never installed.
  const untracked = await git(root, 'ls-files', '-z', '--others', '--exclude-standard', '--directory')
  for (const path of fieldsOf(untracked)) {
    if (path.endsWith('/') && INSTALLED.test(basename(path))) files.write(`${path}.gitignore`, '*\n')
  }
  if (result.exitCode === 0) return { failure: null }
  const what = `The set-up command \`${command}\` ${verdictOf(result)} in ${join(root, directory)}`
  return { failure: `${what}:\n${result.output.slice(-OUTPUT_CHARACTERS)}\n` }
}
