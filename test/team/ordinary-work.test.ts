import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { steps } from '../support/offline.ts'
import { REGISTRY_TOKEN, startRegistry } from '../support/registry.ts'
import { repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'

const PROJECT = {
  '.gitignore': 'node_modules\n.env\n.venv\nbuild\n__pycache__\n.pytest_cache\n',
  'package.json': JSON.stringify({
    name: 'app',
    version: '1.0.0',
    scripts: { test: 'node --test test/*.js', build: 'mkdir -p build && cp src/*.js build/', prepare: 'husky' },
    devDependencies: { husky: '^9', 'lint-staged': '^16' },
    'lint-staged': { '*.js': 'node format.js' },
  }),
  '.husky/pre-commit': 'npx lint-staged\n',
  'format.js':
    "for (const file of process.argv.slice(2)) fs().writeFileSync(file, fs().readFileSync(file, 'utf8').replaceAll(';\\n', '\\n'))\nfunction fs() { return require('node:fs') }\n",
  'src/add.js': 'module.exports = (a, b) => a + b\n',
  'test/add.js': "require('node:assert').equal(require('../src/add.js')(2, 3), 5)\n",
  'test/server.js': `const server = require('node:http').createServer((_, response) => response.end('up'))
server.listen(0, async () => {
  require('node:assert').equal(await (await fetch('http://localhost:' + server.address().port)).text(), 'up')
  server.close()
})\n`,
  Makefile: 'check:\n\tnode --check src/add.js\n',
  'requirements.txt': 'acme-tools\n',
  'calc.py': 'def add(a, b):\n    return a + b\n',
  'test_calc.py': `import http.server, tempfile, threading, unittest, urllib.request
import calc

class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(2, 3), 5)

    def test_temporary_file(self):
        with tempfile.TemporaryFile() as file:
            self.assertEqual(file.write(b'x'), 1)

    def test_server(self):
        with http.server.HTTPServer(('127.0.0.1', 0), http.server.SimpleHTTPRequestHandler) as server:
            threading.Thread(target=server.handle_request).start()
            self.assertEqual(urllib.request.urlopen(f'http://127.0.0.1:{server.server_port}/calc.py').status, 200)
`,
}

const EVERYWHERE = [
  'pwd && ls -la',
  'find . -name "*.js" -not -path "./node_modules/*" | sort | xargs wc -l',
  'grep -rn "add" src test',
  'rg -n "def add"',
  'sed -n 1,5p package.json',
  "awk 'NR == 1' calc.py",
  'cat src/add.js | head -n 1 | cut -c 1-20',
  'for file in src/*.js; do node --check "$file"; done',
  'git status --short',
  'git log --oneline -5',
  'git branch -a',
  'git blame src/add.js',
  'git show --stat HEAD',
  'npm install',
  'npm install @acme/greet',
  'npx greet world',
  'node -e "console.log(require(\'@acme/greet\')(process.version))"',
  'npm ls --depth=0',
  'npm view husky version',
  'npm ci',
  'npm test',
  'npm run build',
  'npm pack --dry-run',
  'make check',
  'mkdir -p docs/notes && touch docs/notes/a.md',
  "cat > src/sub.js <<'END'\nmodule.exports = (a, b) => a - b;\nEND",
  "sed -i 's/a + b/b + a/' src/add.js",
  'cp src/add.js src/copy.js && mv src/copy.js src/moved.js && rm src/moved.js',
  "printf '#!/bin/sh\\necho hi\\n' > run.sh && chmod +x run.sh && ./run.sh",
  'echo "built $(date +%Y)" >> docs/notes/a.md',
  'rm -rf build',
  'dir=$(mktemp -d) && tar -czf "$dir/src.tgz" src && tar -tzf "$dir/src.tgz" && rm -rf "$dir"',
  'diff <(echo a) <(echo a)',
  'git diff --stat',
  'python3 -m http.server 8123 --bind 127.0.0.1 >/dev/null 2>&1 & curl -sSf --retry 20 --retry-connrefused --retry-delay 1 http://127.0.0.1:8123/calc.py; kill $!',
  'python3 -c "import calc; print(calc.add(1, 2))"',
  'python3 -m py_compile calc.py',
  'python3 -m unittest -v',
  'python3 -m pytest -q',
  'python3 -m venv --system-site-packages --without-pip .venv',
  '.venv/bin/python -m pip install -r requirements.txt',
  '. .venv/bin/activate && python -c "import acme_tools; print(acme_tools.double(2))"',
  '.venv/bin/python -m pip freeze --local',
  'python3 -m json.tool package.json > "$TMPDIR/pretty.json"',
]

const COMMITS = [
  'git stash -u && git stash pop',
  'git add -A',
  'git commit -m "Add subtraction"',
  'git config pull.rebase true',
  'echo more >> docs/notes/a.md && git commit -a --amend --no-edit',
  'git rebase main',
  'echo x > stray.txt && git clean -fd',
]

test.each([
  ['claude', 'worktree'],
  ['claude', 'checkout'],
  ['codex', 'worktree'],
  ['codex', 'checkout'],
])('on %s, in a %s, ordinary commands need no approval and none fails', async (harness, place) => {
  const registry = await startRegistry(place === 'checkout' ? 'openssl' : undefined)
  // Nothing but the registry on loopback is named, so npm may go online.
  const team = await startTeam({ env: { npm_config_registry: undefined, npm_config_offline: undefined } })
  const identity = '[user]\nname = Alice\nemail = alice@example.com\n[commit]\ngpgsign = true\n'
  writeFiles(team.env.HOME, { ...registry.settings, '.gitconfig': identity })
  const repo = repositoryAt(team.repo, PROJECT)
  repo.write({ '.env': 'MODE=test\n' })
  const before = { config: repo.read('.git/config'), main: repo.git('rev-parse', 'main') }
  const commands = place === 'worktree' ? [...EVERYWHERE, ...COMMITS] : EVERYWHERE
  expect(EVERYWHERE.length).toBeGreaterThanOrEqual(40)
  // Harnesses word an exit code each in their own way.
  const lines = commands.map((command, at) => `${command}\necho "[${at} exit $?]"`)
  // By default Codex waits only ten seconds for a command.
  const patient = (cmd) => ({ tool: 'exec_command', input: { cmd, yield_time_ms: 30_000 } })
  team.script(steps(...lines.map((shell) => (harness === 'codex' ? patient(shell) : { shell }))))

  await team.spawn('bob', { harness }, ...(place === 'worktree' ? ['--worktree'] : []))
  const sent = await team.owner.send('#app', '@bob work', { intent: 'task' })
  const outcome = async () => {
    const asked = await team.owner.call('approvals.list', {})
    if (asked.length > 0) return asked.map(({ summary }) => summary)
    return (await team.owner.read('#app')).find(({ replyTo }) => replyTo === sent.id)?.text
  }
  await expect.poll(outcome, { timeout: 280_000, interval: 500 }).toBeDefined()
  expect(await outcome()).toBe('done')

  const { results, raw } = team.requests.at(-1)
  const failures = commands.flatMap((command, at) =>
    results[at].includes(`[${at} exit 0]`) ? [] : [[command, results[at]]],
  )
  expect(failures).toEqual([])
  expect(await team.owner.call('approvals.list', { closed: true })).toEqual([])
  expect(raw).not.toContain(REGISTRY_TOKEN)
  expect(raw).not.toContain('npm warn Unknown')
  expect(registry.requests.filter(({ path, hasToken }) => /tgz$|whl$/.test(path) && !hasToken)).toEqual([])
  expect({ config: repo.read('.git/config'), main: repo.git('rev-parse', 'main') }).toEqual(before)
  if (place === 'worktree') {
    // The hook's formatter has taken the semicolon away, and no stand-in is in the commit.
    expect(repo.git('show', 'bullpen/bob:src/sub.js')).toBe('module.exports = (a, b) => a - b')
    expect(repo.git('diff', '--name-only', 'main', 'bullpen/bob').split('\n')).toEqual([
      ...['docs/notes/a.md', 'package-lock.json', 'package.json', 'run.sh', 'src/add.js', 'src/sub.js'],
    ])
  }
  await team.json(['stop', 'bob'])
  const made = ['.venv', '.pytest_cache', '.git', '.gitignore', '.env', '.husky']
  expect(readdirSync(team.repo).filter((name) => name.startsWith('.') && !made.includes(name))).toEqual([])
  expect(readdirSync(join(team.home, 'run', 'sandboxes'))).toEqual([])
})
