// Brings a checkout up to date: its dependencies, its build and, if the arguments name them, the harness binaries.
// It runs before anything is installed, so it uses nothing but Node. It prints to stderr only.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))

const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Bullpen needs Node 20.19 or newer; this is ${process.versions.node}.`)
  process.exit(1)
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {string} cwd
 * @returns {void}
 */
function run(program, args, cwd) {
  // The npm that runs this script would otherwise point the one that we start at its own directory.
  const env = { ...process.env, npm_config_local_prefix: undefined }
  if (spawnSync(program, args, { cwd, env, stdio: ['ignore', 2, 2] }).status === 0) return
  console.error(`\`${program} ${args.join(' ')}\` failed in ${cwd}.`)
  process.exit(1)
}

/**
 * Installs a package's dependencies unless that was done for this lock file and this version of Node.
 * @param {string} directory
 * @param {string} notice
 * @returns {void}
 */
function install(directory, notice) {
  const stamp = join(directory, 'node_modules', '.installed-for')
  const lock = readFileSync(join(directory, 'package-lock.json'))
  const wanted = createHash('sha256').update(lock).update(process.versions.modules).digest('hex')
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return
  if (directory !== '.' || !isInstalledByHand()) {
    console.error(notice)
    run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund'], directory)
  }
  writeFileSync(stamp, wanted)
}

/**
 * Whether the person's own `npm ci` has installed all that the lock file names, and a SQLite that loads.
 * @returns {boolean}
 */
function isInstalledByHand() {
  const record = 'node_modules/.package-lock.json'
  if (!existsSync(record)) return false
  const [wanted, installed] = ['package-lock.json', record].map(
    (file) => JSON.parse(readFileSync(file, 'utf8')).packages,
  )
  const isThere = Object.keys(wanted).every(
    (path) =>
      path === '' || installed[path]?.version === wanted[path].version || (wanted[path].optional && !installed[path]),
  )
  return isThere && spawnSync(process.execPath, ['-e', "require('better-sqlite3')(':memory:')"]).status === 0
}

/** @returns {boolean} */
function buildIsStale() {
  const builtAt = statSync('dist/cli/main.js', { throwIfNoEntry: false })?.mtimeMs ?? 0
  return readdirSync('src', { recursive: true, encoding: 'utf8' }).some(
    (name) => statSync(join('src', name)).mtimeMs > builtAt,
  )
}

install('.', 'Installing dependencies. This takes a few minutes if SQLite has to be compiled.')
if (buildIsStale()) run(process.execPath, ['scripts/build.mjs'], '.')
if (process.argv.includes('harnesses')) install('test/harnesses', 'Downloading Claude Code and Codex, about 700 MB.')
if (process.argv.includes('more-harnesses'))
  install('test/harnesses/more', 'Downloading OpenCode, Gemini CLI and the Copilot SDK, about 450 MB.')
if (process.argv.includes('packages')) install('test/packages', 'Downloading the packages that the tests install.')
if (process.argv.includes('github-schemas')) install('test/github', "Downloading GitHub's API schemas.")
