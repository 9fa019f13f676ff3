import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { parse } from 'smol-toml'
import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { shellWord } from '../../lib/text.ts'
import { directoriesDown, isFile } from '../paths.ts'
import { textOf } from '../text-file.ts'

// Which commands install a checkout's dependencies, going by its files.

export interface Install {
  /** From the top. Empty for the top itself. */
  directory: string
  command: string
  kind: 'node' | 'python' | 'configured'
  /** No lock file or setting calls for it, so work goes on if it fails. */
  isGuess: boolean
}

/** Each installs exactly what its lock file says. None makes hard links, through which one edit would reach all copies. */
const PNPM = 'pnpm install --package-import-method=clone-or-copy'
const BUN = 'bun install --backend=copyfile'
const NODE_LOCKS = {
  'pnpm-lock.yaml': `${PNPM} --frozen-lockfile`,
  'yarn.lock': 'yarn install --frozen-lockfile',
  'bun.lock': `${BUN} --frozen-lockfile`,
  'bun.lockb': `${BUN} --frozen-lockfile`,
  'package-lock.json': 'npm ci',
  'npm-shrinkwrap.json': 'npm ci',
}
const PYTHON_LOCKS = { 'uv.lock': 'uv sync --frozen --link-mode=copy', 'poetry.lock': 'poetry install' }
const WITHOUT_A_LOCK: Record<string, string> = {
  npm: 'npm install --no-package-lock',
  pnpm: `${PNPM} --no-frozen-lockfile`,
  yarn: 'YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install',
  bun: `${BUN} --no-save`,
}
export const LOCK_FILES = [...Object.keys(NODE_LOCKS), ...Object.keys(PYTHON_LOCKS)]

const REQUIREMENTS = ['requirements.txt', 'requirements-dev.txt', 'requirements-test.txt', 'dev-requirements.txt']
const DEPENDENCIES = ['dependencies', 'devDependencies', 'optionalDependencies', 'workspaces']
const Pyproject = z.object({
  project: z.object({
    dependencies: z.array(z.string()).default([]),
    'optional-dependencies': z.record(z.string(), z.unknown()).default({}),
  }),
})

export function manifestIn(directory: string): Record<string, unknown> {
  return Object(tryJson(textOf(join(directory, 'package.json')).trim()))
}

export function isWorkspace(directory: string): boolean {
  return 'workspaces' in manifestIn(directory) || isFile(join(directory, 'pnpm-workspace.yaml'))
}

/**
 * The installs for the top, for the packages down to `within`, and for any other that the person has installed in
 * their checkout, `theirs`. `files` are the paths of the checkout's files.
 */
export function installsFor(root: string, theirs: string, within: string, files: string[]): Install[] {
  const inside = (path: string) => path.slice(root.length + 1)
  const onTheWay = directoriesDown(root, join(root, within)).map(inside)
  const isInstalled = (directory: string, names: string[]) =>
    names.some((name) => existsSync(join(theirs, directory, name)))
  const packages = (manifest: RegExp, installed: string[]) => {
    const all = files.filter((path) => manifest.test(basename(path))).map((path) => inside(join(root, dirname(path))))
    return [...new Set([...onTheWay, ...all.filter((directory) => isInstalled(directory, installed))])].sort()
  }
  const above = (directory: string) => directoriesDown(root, join(root, directory)).slice(0, -1)
  const installs: Install[] = []
  const add = (
    directory: string,
    kind: Install['kind'],
    locked: string | undefined,
    guess: () => string | undefined,
  ) => {
    const command = locked ?? guess()
    if (command) installs.push({ directory, command, kind, isGuess: !locked || !onTheWay.includes(directory) })
  }
  for (const directory of packages(/^package\.json$/, ['node_modules'])) {
    // An install would replace dependencies that are committed.
    if (files.some((path) => path.startsWith(join(directory, 'node_modules/')))) continue
    const at = join(root, directory)
    add(directory, 'node', lockedBy(at, NODE_LOCKS), () => (above(directory).some(isWorkspace) ? undefined : node(at)))
  }
  for (const directory of packages(/^(pyproject\.toml|requirements\.txt)$/, VENVS)) {
    const at = join(root, directory)
    const isCovered = above(directory).some((parent) => lockedBy(parent, PYTHON_LOCKS))
    add(directory, 'python', lockedBy(at, PYTHON_LOCKS), () =>
      isCovered ? undefined : python(at, isInstalled(directory, VENVS)),
    )
  }
  return installs
}

const VENVS = ['.venv/pyvenv.cfg', 'venv/pyvenv.cfg', 'env/pyvenv.cfg']

function lockedBy(directory: string, locks: Record<string, string>): string | undefined {
  return Object.entries(locks).find(([file]) => isFile(join(directory, file)))?.[1]
}

function node(directory: string): string | undefined {
  const manifest = manifestIn(directory)
  const isPnpm = isFile(join(directory, 'pnpm-workspace.yaml'))
  if (!isPnpm && DEPENDENCIES.every((key) => Object.keys(Object(manifest[key])).length === 0)) return undefined
  const named = String(manifest.packageManager).split('@')[0] as string
  return WITHOUT_A_LOCK[Object.hasOwn(WITHOUT_A_LOCK, named) ? named : isPnpm ? 'pnpm' : 'npm']
}

/** Someone with no virtual environment uses the system's packages, so those stay within reach. */
function python(directory: string, hasVenv: boolean): string | undefined {
  const files = REQUIREMENTS.filter((name) => /^\s*[^#\s]/m.test(textOf(join(directory, name))))
  const project = projectIn(directory)
  const extras = Object.keys(project?.['optional-dependencies'] ?? {}).filter((name) =>
    /^(dev|tests?|testing)$/.test(name),
  )
  const isEditable = project && (hasVenv || project.dependencies.length > 0 || extras.length > 0)
  const itself = shellWord(extras.length > 0 ? `.[${extras.join(',')}]` : '.')
  const wanted = [...files.map((name) => `-r ${name}`), ...(isEditable ? [`-e ${itself}`] : [])]
  if (wanted.length === 0) return undefined
  return `python3 -m venv${hasVenv ? '' : ' --system-site-packages'} .venv && .venv/bin/pip install ${wanted.join(' ')}`
}

function projectIn(directory: string) {
  try {
    return Pyproject.safeParse(parse(textOf(join(directory, 'pyproject.toml')))).data?.project
  } catch {
    // The project's own tools will say what is wrong with it.
    return undefined
  }
}
