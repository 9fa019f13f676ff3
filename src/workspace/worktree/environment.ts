import { existsSync } from 'node:fs'
import { basename, delimiter, dirname, isAbsolute, join, relative } from 'node:path'
import { originOf, worktreeAround } from '../git/private/places.ts'
import { directoriesDown, entriesIn, isWithin, realPath } from '../paths.ts'
import { textOf } from '../text-file.ts'
import { portsOf } from './ports.ts'

type Variables = Record<string, string>

const PYTHON_FILES = ['pyproject.toml', 'requirements.txt', 'setup.py']

/** The environment for a command in `cwd`. In a worktree of ours it names that one's ports, and its code and tools. */
export function inWorktree(cwd: string, given: Variables): Variables {
  const place = worktreeAround(cwd)
  if (!place) return given
  const { root } = place
  const origin = originOf(place)
  const ports = portsOf(root)
  const isTheirs = (path: string) => isAbsolute(path) && isWithin(origin, path) && !isWithin(root, path)
  const here = (path: string) => (isTheirs(path) ? join(root, relative(origin, path)) : path)
  const env: Variables = {
    ...given,
    BULLPEN_WORKTREE: basename(root),
    ...(ports && { BULLPEN_WORKTREE_PORT_FIRST: String(ports.first), BULLPEN_WORKTREE_PORT_LAST: String(ports.last) }),
  }
  // These would have the checks test the person's code instead.
  for (const name of ['PYTHONPATH', 'NODE_PATH']) {
    if (given[name]) env[name] = given[name].split(delimiter).map(here).join(delimiter)
  }
  const python = directoriesDown(root, realPath(cwd)).findLast((directory) =>
    PYTHON_FILES.some((name) => existsSync(join(directory, name))),
  )
  if (!python) return env
  const path = (given.PATH ?? '/usr/bin:/bin').split(delimiter).filter((bin) => !importsFrom(dirname(bin), origin))
  const { VIRTUAL_ENV: _, ...rest } = env
  return { ...rest, PATH: [join(python, '.venv/bin'), ...path].join(delimiter), POETRY_VIRTUALENVS_IN_PROJECT: 'true' }
}

/** Whether this is a virtual environment with an editable install of that checkout. */
function importsFrom(environment: string, checkout: string): boolean {
  if (!existsSync(join(environment, 'pyvenv.cfg'))) return false
  return entriesIn(join(environment, 'lib'))
    .flatMap((version) => entriesIn(join(version, 'site-packages'), ({ name }) => LEADS_ELSEWHERE.test(name)))
    .some((file) => textOf(file).includes(checkout))
}

const LEADS_ELSEWHERE = /\.(pth|egg-link)$|^__editable__.*\.py$/
