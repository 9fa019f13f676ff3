import { dirname, join, relative } from 'node:path'
import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { askGit, fieldsOf } from '../git/git.ts'
import { isFile } from '../paths.ts'
import { textOf } from '../text-file.ts'

/** What `npm init` writes when a project has no tests. */
const NPM_PLACEHOLDER = 'no test specified'
const STYLE_SCRIPTS = ['lint', 'typecheck', 'type-check']
const READ = ['package.json', 'pyproject.toml', 'Makefile'] as const
const Manifest = z.object({ scripts: z.record(z.string(), z.unknown()) })

export interface ProjectChecks {
  commands: string[]
  /** Where they run, from the top of the checkout. */
  directory: string
}

/** The checks for work in `cwd`: those of the settings, or else those of the nearest package round it that has any. */
export function checksAt(top: string, cwd: string, configured: string[] | undefined): ProjectChecks {
  if (configured) return { commands: [...new Set(configured)], directory: '' }
  const directory = relative(top, cwd)
  if (directory === '' || directory.startsWith('..')) return { commands: detectChecks(top), directory: '' }
  const commands = detectChecks(cwd, top)
  return commands.length > 0 ? { commands, directory } : checksAt(top, dirname(cwd), undefined)
}

/** The commands that check a package, going by its files. Its lock file may be at the `top` of the checkout. */
export function detectChecks(root: string, top = root): string[] {
  return checksFor({
    read: (name) => textOf(join(root, name)),
    has: (name) => isFile(join(root, name)),
    topHas: (name) => isFile(join(top, name)),
  })
}

/** The same by what a commit holds: those of its top, and those of the nearest package round `directory` that has any. */
export async function checksInCommit(cwd: string, commit: string, directory: string): Promise<ProjectChecks[]> {
  const namesIn = async (path: string) =>
    fieldsOf((await askGit(cwd, 'ls-tree', '-z', '--full-tree', '--name-only', `${commit}:${path}`)) ?? '')
  const top = await namesIn('')
  const at = async (path: string): Promise<ProjectChecks> => {
    const names = path === '' ? top : await namesIn(path)
    const texts = new Map<string, string | null>()
    for (const name of READ.filter((one) => names.includes(one)))
      texts.set(name, await askGit(cwd, 'cat-file', 'blob', `${commit}:${join(path, name)}`))
    const commands = checksFor({
      read: (name) => texts.get(name) ?? '',
      has: (name) => names.includes(name),
      topHas: (name) => top.includes(name),
    })
    return commands.length > 0 || path === '' ? { commands, directory: path } : at(dirname(path).replace(/^\.$/, ''))
  }
  return Promise.all([...new Set(['', directory])].map(at))
}

interface Files {
  read(name: (typeof READ)[number]): string
  has(name: string): boolean
  topHas(name: string): boolean
}

function checksFor({ read, has, topHas }: Files): string[] {
  const isLocked = (name: string) => has(name) || topHas(name)
  const { scripts = {} } = Manifest.safeParse(tryJson(read('package.json').trim())).data ?? {}
  const packageManager = (isLocked('pnpm-lock.yaml') && 'pnpm') || (isLocked('yarn.lock') && 'yarn') || 'npm'
  const usesPytest = has('pytest.ini') || has('conftest.py') || /pytest/.test(read('pyproject.toml'))

  const checks = [
    'test' in scripts && !String(scripts.test).includes(NPM_PLACEHOLDER) && `${packageManager} test`,
    ...STYLE_SCRIPTS.map((name) => name in scripts && `${packageManager} run ${name}`),
    usesPytest && 'pytest',
    has('Cargo.toml') && 'cargo test',
    has('go.mod') && 'go test ./...',
    /^test\s*:/m.test(read('Makefile')) && 'make test',
  ]
  return checks.filter((check) => check !== false)
}

/** Many projects live with a failing lint or type check, so one that was detected is held against no work unless it passed before. */
export function isStyleCheck(command: string): boolean {
  return STYLE_SCRIPTS.some((name) => command.endsWith(` run ${name}`))
}
