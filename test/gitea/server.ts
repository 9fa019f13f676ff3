import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import Database from 'better-sqlite3'
import { vi } from 'vitest'
import { systemProgram, writeFiles } from '../support/files.ts'

export const giteaProgram = () => process.env.GITEA_PROGRAM ?? systemProgram('gitea')

const settings = (root: string, port: number) => `
RUN_USER = ${execFileSync('id', ['-un'], { encoding: 'utf8' }).trim()}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${root}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[indexer]
ISSUE_INDEXER_TYPE = db
[api]
MAX_RESPONSE_ITEMS = 10
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[actions]
ENABLED = false
[log]
MODE = file
LEVEL = warn
`

/** A real Gitea on loopback, with SQLite and nothing that reaches out. maria owns its repositories, and bot may write. */
export async function startGitea(directory: string) {
  const root = join(directory, 'gitea')
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await new Promise((resolve) => probe.close(resolve))
  writeFiles(root, { 'app.ini': settings(root, port) })
  const url = `http://127.0.0.1:${port}`
  const program = giteaProgram()
  const options = { cwd: root, env: { PATH: '/usr/bin:/bin', HOME: root, GITEA_WORK_DIR: root } }
  const config = ['--config', join(root, 'app.ini')]
  const server = spawn(program, ['web', ...config], { ...options, stdio: 'ignore' })
  const ended = once(server, 'exit')
  const close = async () => {
    server.kill('SIGKILL')
    await ended
  }
  const tokens: Record<string, string> = {}

  async function call(as: string, method: string, path: string, body = undefined) {
    const headers = {
      authorization: tokens[as] ? `token ${tokens[as]}` : `Basic ${btoa(`${as}:password`)}`,
      'content-type': 'application/json',
    }
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`)
    return text ? JSON.parse(text) : undefined
  }

  try {
    await vi.waitFor(() => fetch(`${url}/api/healthz`), { timeout: 120_000, interval: 100 })
    const admin = ['--admin', '--username', 'root', '--password', 'password', '--email', 'root@example.com']
    await promisify(execFile)(program, ['admin', 'user', 'create', ...config, ...admin], options)
    for (const username of ['maria', 'bot', 'stranger']) {
      const user = { username, password: 'password', email: `${username}@example.com`, must_change_password: false }
      await call('root', 'POST', '/admin/users', user)
      const scopes = ['write:repository', 'write:issue', username === 'bot' ? 'read:user' : 'write:user']
      tokens[username] = (await call(username, 'POST', `/users/${username}/tokens`, { name: 'test', scopes })).sha1
    }
  } catch (error) {
    await close()
    throw error
  }

  return {
    url,
    tokens,
    close,
    /** For states that Gitea gets into only by accident. */
    sql(statements: string) {
      const database = new Database(join(root, 'data/gitea.db'), { timeout: 30_000 })
      database.exec(statements)
      database.close()
    },
    env: {
      BULLPEN_FORGE: 'gitea',
      BULLPEN_GITEA_URL: url,
      GITEA_TOKEN: tokens.bot,
      BULLPEN_GITHUB_API_URL: 'http://127.0.0.1:1',
    },

    /** Hosts a copy of a repository that has a branch `main`, and makes that its remote `origin`. */
    async repository(name: string, clone: string) {
      const repo = `maria/${name}`
      const api = (method: string, path: string, body = undefined, as = 'maria') =>
        call(as, method, `/repos/${repo}${path}`, body)
      const gitIn = (cwd: string, args: string[]) =>
        execFileSync('git', args, { cwd, env: { PATH: process.env.PATH }, encoding: 'utf8', stdio: 'pipe' }).trim()
      await call('maria', 'POST', '/user/repos', { name, default_branch: 'main' })
      await api('PUT', '/collaborators/bot', { permission: 'write' })
      gitIn(clone, ['remote', 'add', 'origin', `${url}/${repo}.git`])
      gitIn(clone, ['push', '--quiet', `${url.replace('//', `//maria:${tokens.maria}@`)}/${repo}.git`, 'main'])
      // It takes a push in after it has answered it.
      await vi.waitUntil(async () => !(await api('GET', '')).empty, { timeout: 60_000 })
      const { id: milestone } = await api('POST', '/milestones', { title: 'v1' })
      return {
        name: repo,
        api,
        git: (...args: string[]) => gitIn(join(root, 'data/gitea-repositories', `${repo}.git`), args),
        addIssue: (issue, as = 'maria') => api('POST', '/issues', { milestone, ...issue }, as),
        setCi: (sha: string, context: string, state: string, description = '') =>
          api('POST', `/statuses/${sha}`, { context, state, description }),
        /** It refuses while it is still looking for conflicts. */
        merge: (number: number) =>
          vi.waitFor(() => api('POST', `/pulls/${number}/merge`, { Do: 'merge' }), { timeout: 60_000, interval: 200 }),
      }
    },
  }
}

/** One server for a file's tests, started when the first needs it. */
export function sharedGitea() {
  const directory = mkdtempSync(join(tmpdir(), 'bullpen-gitea-'))
  let starting: ReturnType<typeof startGitea> | undefined
  return {
    started() {
      starting ??= startGitea(directory)
      return starting
    },
    async close() {
      await (await starting)?.close()
      rmSync(directory, { recursive: true, force: true, maxRetries: 5 })
    },
  }
}
