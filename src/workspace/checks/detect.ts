import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'

/** What `npm init` writes when a project has no tests. */
const NPM_PLACEHOLDER = 'no test specified'

/** The commands that check a project, going by the files at its root. */
export function detectChecks(root: string): string[] {
  const read = (name: string) => contentOf(join(root, name))
  const has = (name: string) => read(name) !== undefined
  const manifest = read('package.json') ?? ''
  const packageManager = (has('pnpm-lock.yaml') && 'pnpm') || (has('yarn.lock') && 'yarn') || 'npm'
  const usesPytest = has('pytest.ini') || has('conftest.py') || /pytest/.test(read('pyproject.toml') ?? '')

  const checks = [
    /"test"\s*:/.test(manifest) && !manifest.includes(NPM_PLACEHOLDER) && `${packageManager} test`,
    usesPytest && 'pytest',
    has('Cargo.toml') && 'cargo test',
    has('go.mod') && 'go test ./...',
    /^test\s*:/m.test(read('Makefile') ?? '') && 'make test',
  ]
  return checks.filter((check) => check !== false)
}

function contentOf(path: string): string | undefined {
  try {
    return statSync(path).isFile() ? readFileSync(path, 'utf8') : undefined
  } catch {
    return undefined
  }
}
