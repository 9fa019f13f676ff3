import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { Repository } from '../../src/forges/git.ts'
import { pushCommit } from '../../src/forges/hosted/transfer.ts'
import { serveGit } from '../github/git-http.ts'
import { systemProgram, temporaryDirectory } from '../support/files.ts'
import { SYSTEM_PATH } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'

const TOKEN = 'a-made-up-token'
const basic = (password: string) => `Basic ${btoa(`x-access-token:${password}`)}`

/** Git and the upload half of the LFS batch API, on loopback. */
async function startHost(directory: string, password: string) {
  const host = { url: '', stored: [], logins: [], isFull: false }
  const server = createServer(async (request, response) => {
    host.logins.push(request.headers.authorization)
    if (!request.url.includes('/lfs/')) return serveGit(directory, password, request, response)
    const body = await text(request)
    const answer = (status: number, json = {}) =>
      response.writeHead(status, { 'content-type': 'application/vnd.git-lfs+json' }).end(JSON.stringify(json))
    if (request.headers.authorization !== basic(password)) return answer(401)
    if (request.method === 'PUT') return host.stored.push(body) && answer(200)
    if (!request.url.endsWith('/batch')) return answer(404)
    if (host.isFull) return answer(403, { message: 'Over its data quota' })
    const upload = { href: `${host.url}/lfs/put`, header: { Authorization: basic(password) } }
    return answer(200, { objects: JSON.parse(body).objects.map((object) => ({ ...object, actions: { upload } })) })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  host.url = `http://127.0.0.1:${server.address().port}`
  return host
}

async function setUp(skip) {
  systemProgram('git-lfs', skip)
  const directory = temporaryDirectory()
  const [github, other] = [await startHost(directory, TOKEN), await startHost(directory, 'their own')]
  const repo = repositoryAt(join(directory, 'app'), { '.gitattributes': '*.bin filter=lfs -text\n' })
  repo.git('init', '--quiet', '--bare', '../app.git')
  repo.git('remote', 'add', 'origin', `${github.url}/app.git`)
  repo.git('lfs', 'install', '--local')
  const clone = new Repository(repo.root, { HOME: directory, PATH: SYSTEM_PATH }, 60)
  const api = { origin: github.url, token: async () => TOKEN }
  return {
    ...{ github, other, repo },
    settings: { '.lfsconfig': `[lfs]\nurl = ${other.url}/lfs\n` },
    push: (commit: string) => pushCommit(api, clone, 'origin', { branch: 'one', commit, replacing: undefined }),
    pushed: () => repo.git('-C', '../app.git', 'for-each-ref', '--format=%(objectname)'),
  }
}

test("large files go to the user's server before the branch does, whichever one an agent names", async ({ skip }) => {
  const { github, other, repo, settings, push, pushed } = await setUp(skip)
  repo.git('checkout', '--quiet', '-b', 'work')
  repo.commit({ 'a.bin': 'first', ...settings })
  repo.commit({ 'a.bin': 'second' })
  repo.git('checkout', '--quiet', 'main')
  repo.write(settings)
  repo.git('add', '.lfsconfig')
  repo.git('config', 'credential.helper', 'store')

  github.isFull = true
  await expect(push('work')).rejects.toThrow('Over its data quota')
  expect(pushed()).toBe('')
  github.isFull = false
  await push('work')
  expect([github.stored.sort(), pushed(), other.logins]).toEqual([
    ['first', 'second'],
    repo.git('rev-parse', 'work'),
    [],
  ])
  expect(() => repo.read('../.git-credentials')).toThrow('ENOENT')
})

test("a project's own LFS server gets the user's login for it, and never the token", async ({ skip }) => {
  const { other, repo, settings, push } = await setUp(skip)
  repo.commit({ 'a.bin': 'large', ...settings })
  repo.git('config', 'credential.helper', '!echo username=x-access-token; echo password=their own; :')
  await push('main')
  expect([other.stored, other.logins.includes(basic(TOKEN))]).toEqual([['large'], false])
})
