import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import which from 'which'
import { sha256 } from '../../lib/sha256.ts'
import { git } from '../git/git.ts'
import { homeOf, isFile } from '../paths.ts'
import { stampOf } from '../stamps.ts'
import { textOf } from '../text-file.ts'
import { type Install, isWorkspace, LOCK_FILES, manifestIn } from './installs.ts'

// What the outcome of an install depends on.

const NODE =
  /(^|\/)(package\.json|\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|bunfig\.toml|\.nvmrc|\.node-version|\.tool-versions|[^/]+\.(patch|prisma))$|(^|\/)\.yarn\//
const PYTHON = /(^|\/)(pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*\.txt|\.python-version)$/
const OTHER =
  /(^|\/)(Gemfile(\.lock)?|composer\.(json|lock)|Pipfile(\.lock)?|go\.(mod|sum)|Cargo\.(toml|lock)|mix\.(exs|lock))$/
const PATTERNS = { node: [NODE], python: [PYTHON], configured: [NODE, PYTHON, OTHER] }

const LIFECYCLE = /^(pre|post)?(install|prepare)$|^prepublish$/
/** Scripts that read nothing of the project but what is among the inputs. */
const SELF_CONTAINED = /^(npx )?(husky( install)?|patch-package|only-allow \w+)( \|\| (true|exit 0))?$/

function inputsOf({ directory, kind }: Install, files: string[]): string[] {
  return files.filter(
    (path) =>
      (directory === '' || path.startsWith(`${directory}/`)) &&
      (LOCK_FILES.includes(basename(path)) || PATTERNS[kind].some((pattern) => pattern.test(path))),
  )
}

/** Changes when the command, a manifest or a lock file does. */
export async function digestOfInputs(root: string, install: Install, files: string[]): Promise<string> {
  const hash = createHash('sha256').update(`${install.directory}\0${install.command}`)
  for (const path of inputsOf(install, files)) {
    if (isFile(join(root, path))) hash.update(`\0${path}\0`).update(await readFile(join(root, path)))
  }
  return hash.digest('hex')
}

/**
 * The name under which an install in an untouched checkout is kept, or null if it is not to be. A virtual environment
 * has its own path all through it, and a command from the settings may do anything. `context` is whatever else counts.
 */
export async function keyOf(
  root: string,
  install: Install,
  files: string[],
  env: Record<string, string>,
  context: unknown,
) {
  const at = join(root, install.directory)
  // What an install writes inside a submodule is not seen from here.
  if (install.kind !== 'node' || (files.includes('.gitmodules') && isWorkspace(at))) return null
  const inputs = inputsOf(install, files)
  const manifests = inputs.filter((path) => basename(path) === 'package.json')
  const packages = isWorkspace(at) ? manifests.map((path) => join(root, dirname(path))) : [at]
  const program = (name: string) => stampOf(which.sync(name, { path: env.PATH ?? '', nothrow: true }) ?? '')
  const hasLock = LOCK_FILES.some((name) => inputs.includes(join(install.directory, name)))
  return sha256(
    JSON.stringify([
      await digestOfInputs(root, install, files),
      packages.some(readsTheProject) && (await git(root, 'rev-parse', 'HEAD^{tree}')),
      // With no lock file, the registry's newest versions count too.
      !hasLock && new Date().toDateString(),
      [process.platform, process.arch, ...['node', 'npm', 'pnpm', 'yarn', 'bun'].map(program)],
      Object.entries(env).filter(([name]) => /^(NODE_ENV$|npm_config_|YARN_|HUSKY$)/i.test(name)),
      textOf(join(homeOf(env), '.npmrc')),
      context,
    ]),
  )
}

/** Whether installing a package runs or copies the project's own code, so that any file may count. */
function readsTheProject(directory: string): boolean {
  const { scripts, ...rest } = manifestIn(directory)
  return (
    Object.entries(Object(scripts)).some(
      ([name, text]) => LIFECYCLE.test(name) && !SELF_CONTAINED.test(String(text)),
    ) ||
    /"(file:|portal:|\.\.?\/[^"]*\.tgz"|injected")/.test(JSON.stringify(rest)) ||
    ['binding.gyp', '.pnpmfile.cjs'].some((name) => isFile(join(directory, name)))
  )
}
