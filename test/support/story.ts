import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { ModelRequest, Script, Step } from '../../src/demo/script.ts'

export const CHANNEL = '#shop'
export const REQUEST = '@claude `npm test` fails. Please fix it, and get a second opinion first.'

const price = (formula: string) => `export function discounted(cents, percent) {\n  return ${formula}\n}\n`
const TEST = `import assert from 'node:assert/strict'
import test from 'node:test'
import { discounted } from './price.js'

test('takes 10% off', () => assert.equal(discounted(2000, 10), 1800))
`

/** A small repository with one failing test. */
export function createRepository(root: string, env: Record<string, string>): void {
  mkdirSync(root, { recursive: true })
  const manifest = { name: 'shop', type: 'module', scripts: { test: 'node --test --test-reporter=tap' } }
  writeFileSync(join(root, 'package.json'), JSON.stringify(manifest))
  writeFileSync(join(root, 'price.js'), price('cents - percent'))
  writeFileSync(join(root, 'price.test.js'), TEST)
  execFileSync('git', ['init', '--quiet', '--initial-branch=main'], { cwd: root, env })
}

/** What the two agents' model says. Their tools, files and messages are real, and the last word rests on the last result. */
export function story(root: string): Script {
  const file = join(root, 'price.js')
  const codex = (): Step[] => [
    { shell: 'cat price.js' },
    {
      say: '`discounted` subtracts the percentage as if it were cents. It should scale by (100 - percent) / 100, and round.',
    },
  ]
  const claudeAsks = (): Step[] => [
    { shell: 'npm test' },
    {
      hub: 'send',
      input: { to: CHANNEL, intent: 'question', text: '@codex 10% off 2000 gives 1990 in price.js. What is wrong?' },
    },
    { say: '[silent]' },
  ]
  const claudeFixes = ({ results }: ModelRequest): Step[] => [
    { tool: 'Read', input: { file_path: file } },
    { write: file, content: price('Math.round((cents * (100 - percent)) / 100)') },
    { shell: 'npm test' },
    {
      say: results.at(-1)?.includes('# fail 0')
        ? 'Fixed. codex saw that price.js subtracted the percentage instead of scaling by it. `npm test` passes now.'
        : 'I changed price.js as codex suggested, but `npm test` still fails.',
    },
  ]
  return (request) => {
    const forClaude = request.prompt.includes('from="codex"') ? claudeFixes : claudeAsks
    return (request.harness === 'codex' ? codex : forClaude)(request)[request.results.length] ?? { say: '[silent]' }
  }
}
