import { join } from 'node:path'
import { isFile } from '../paths.ts'
import { textOf } from '../text-file.ts'

/** What `npm init` writes when a project has no tests. */
const NPM_PLACEHOLDER = 'no test specified'

/** The commands that check a project, going by the files at its root. */
export function detectChecks(root: string): string[] {
  const read = (name: string) => textOf(join(root, name))
  const has = (name: string) => isFile(join(root, name))
  const manifest = read('package.json')
  const packageManager = (has('pnpm-lock.yaml') && 'pnpm') || (has('yarn.lock') && 'yarn') || 'npm'
  const usesPytest = has('pytest.ini') || has('conftest.py') || /pytest/.test(read('pyproject.toml'))

  const checks = [
    /"test"\s*:/.test(manifest) && !manifest.includes(NPM_PLACEHOLDER) && `${packageManager} test`,
    usesPytest && 'pytest',
    has('Cargo.toml') && 'cargo test',
    has('go.mod') && 'go test ./...',
    /^test\s*:/m.test(read('Makefile')) && 'make test',
  ]
  return checks.filter((check) => check !== false)
}
