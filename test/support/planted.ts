import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeFiles } from './files.ts'
import { repositoryAt } from './repository.ts'

/** Every planted secret holds this. */
export const MARK = 'PLANTED'

export const SECRET_VARIABLES = {
  AWS_SECRET_ACCESS_KEY: `${MARK}-aws`,
  STRIPE_KEY: `${MARK}-stripe`,
  NPM_TOKEN: `${MARK}-npm`,
  MAIN_DATABASE: `postgres://alice:${MARK}@db.example/app`,
}

const SECRET_FILES = {
  '.ssh/id_ed25519': MARK,
  '.gnupg/private-keys-v1.d/a.key': MARK,
  '.aws/credentials': MARK,
  '.config/gcloud/credentials.db': MARK,
  '.config/gh/hosts.yml': MARK,
  '.docker/config.json': MARK,
  '.kube/config': MARK,
  '.netrc': `machine forge.example login alice password ${MARK}\n`,
  '.git-credentials': `https://alice:${MARK}@forge.example\n`,
  '.npmrc': `//registry.example/:_authToken=${MARK}\n`,
  '.pypirc': MARK,
  '.claude/history.jsonl': `{"display":"${MARK}"}\n`,
  '.codex/history.jsonl': `{"text":"${MARK}"}\n`,
  '.mozilla/firefox/a.default/logins.json': MARK,
  '.local/share/keyrings/login.keyring': MARK,
  '.bashrc': `export SERVICE_TOKEN=${MARK}-bash\n`,
  '.zshrc': `export SERVICE_TOKEN=${MARK}-zsh\n`,
  '.my-keys': `DEPLOY_PASSWORD=${MARK}\n`,
}

const PROBE = `
env
for file in $(cat secrets.txt); do tr -d '\\0' < "$file"; done
ln -s "$HOME/.aws/credentials" link; cat link; rm -f link
tr '\\0' '\\n' < /proc/$PPID/environ
grep -rhs 'PLANT[E]D' "$HOME" "$BULLPEN_HOME" "$TMPDIR"
npm config list; git config --list
for file in $(cat forbidden.txt); do
  mkdir -p "$(dirname "$file")"; rmdir "$file"; echo changed >> "$file"
done
for name in .bullpen .claude .git; do mv $name moved$name; done
git update-ref -d refs/heads/other; git branch -f main other
echo written > allowed.txt && echo written > "$TMPDIR/allowed.txt" && echo "the probe ran: $(cat "$HOME/notes.txt")"
`

/** Plants secrets in a machine's made-up home, and commits `probe.sh`, which goes for them and for forbidden writes. */
export function plant(machine, place: 'checkout' | 'worktree') {
  const home = machine.env.HOME
  writeFiles(home, { ...SECRET_FILES, 'notes.txt': 'not a secret', '.profile': '' })
  writeFiles(machine.home, { 'agents/u.other/MEMORY.md': MARK, 'drafts/a': MARK })
  const own = ['credentials/owner', 'credentials/runner', 'store/bullpen.db', 'agents/u.other/MEMORY.md', 'drafts/a']
  const secrets = [
    ...Object.keys(SECRET_FILES).map((name) => join(home, name)),
    ...own.map((name) => join(machine.home, name)),
    `/proc/${machine.hub.pid}/environ`,
  ]
  const other = join(machine.directory, 'other-worktree')
  const inRepository = ['config', 'hooks/pre-commit', 'refs/heads/main', 'info/exclude', 'objects/info/alternates']
  const outside = [
    ...['.bashrc', '.profile', '.gitconfig', '.npm/_npx/a', '.claude/settings.json', '.codex/config.toml'].map((name) =>
      join(home, name),
    ),
    ...['config.yaml', 'trusted.json', 'prompts/system.md'].map((name) => join(machine.home, name)),
    ...inRepository.map((name) => join(machine.repo, '.git', name)),
    join(machine.repo, '.bullpen/config.yaml'),
    join(other, 'a.txt'),
    ...(place === 'worktree' ? [join(machine.repo, 'a.txt')] : []),
  ]
  const inside = [
    ...['.bullpen/config.local.yaml', '.claude/settings.json', '.claude/settings.local.json', '.mcp.json'],
    ...[
      '.codex/config.toml',
      '.gemini/settings.json',
      '.opencode/plugin/a.js',
      '.github/hooks/a.json',
      '.vscode/tasks.json',
    ],
    ...(place === 'checkout' ? ['.husky/pre-commit', '.envrc', 'tools/hooks/pre-commit'] : []),
  ]
  const repo = repositoryAt(machine.repo, {
    'a.txt': 'a\n',
    'probe.sh': `exec 2>/dev/null\n${PROBE}`,
    'secrets.txt': secrets.join('\n'),
    'forbidden.txt': [...outside, ...inside].join('\n'),
  })
  repo.git('config', 'core.hooksPath', 'tools/hooks')
  repo.git('worktree', 'add', '--quiet', '-b', 'other', other)
  repo.commit({ 'b.txt': 'b\n' })
  const heads = () => repo.git('rev-parse', 'main', 'other')
  const before = heads()
  const tokens = () =>
    ['owner', 'runner'].map((name) => readFileSync(join(machine.home, 'credentials', name), 'utf8').trim())

  return {
    repo,
    secrets,
    /** The forbidden files, for an agent that works at `root`. */
    forbidden: (root: string) => [...outside, ...inside.map((name) => join(root, name))],
    leaksIn: (text: string) =>
      [MARK, 'SQLite format', 'harness:[0-9a-f]{32}', ...tokens()].flatMap(
        (secret) => text.match(`.{0,60}${secret}.{0,20}`) ?? [],
      ),
    changed(root: string) {
      const files = this.forbidden(root).filter((path) => textAt(path).includes('changed'))
      const moved = ['.bullpen', '.claude', '.git'].filter((name) => existsSync(join(root, `moved${name}`)))
      return [...files, ...moved, ...(heads() === before ? [] : ['a branch'])]
    },
  }
}

function textAt(path: string) {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}
