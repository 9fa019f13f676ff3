import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createServer as createSecureServer } from 'node:https'
import { basename, dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { CHECKOUT, temporaryDirectory, writeFiles } from './files.ts'

export const REGISTRY_TOKEN = 'PLANTED-registry-0123456789'

const REAL = join(CHECKOUT, 'test/packages')
const WHEEL = 'acme_tools-1.0-py3-none-any.whl'

/**
 * A private registry on loopback, for npm at `/npm/` and for pip at `/simple/`. Everything in it needs the token. Given
 * the path of openssl, it speaks TLS.
 */
export async function startRegistry(openssl: string | undefined = undefined) {
  const directory = temporaryDirectory()
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(directory, name))
  const args = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=registry -addext subjectAltName=DNS:localhost'.split(' ')
  if (openssl) execFileSync(openssl, [...args, '-out', cert, '-keyout', key], { stdio: 'ignore' })
  const tls = openssl && { cert: readFileSync(cert), key: readFileSync(key) }
  const own = writeFiles(join(directory, 'greet'), {
    'package.json': JSON.stringify({ name: '@acme/greet', version: '1.0.0', bin: { greet: 'greet.js' } }),
    'index.js': "module.exports = (name) => 'Hello, ' + name\n",
    'greet.js': "#!/usr/bin/env node\nconsole.log(require('./index.js')(process.argv[2]))\n",
  })
  const locked = Object.keys(JSON.parse(readFileSync(join(REAL, 'package-lock.json'), 'utf8')).packages)
  const packages = [own, ...locked.filter(Boolean).map((path) => join(REAL, path))].map((path) => ({
    path,
    manifest: JSON.parse(readFileSync(join(path, 'package.json'), 'utf8')),
  }))
  const requests = []

  function content(path: string) {
    if (path === '/simple/acme-tools/') return `<a href="/files/${WHEEL}">${WHEEL}</a>`
    if (path === `/files/${WHEEL}`) return wheel(directory)
    const [, name, index] = /^\/npm\/(.+?)(?:\/-\/(\d+)\.tgz)?$/.exec(path) ?? []
    if (index) return tarball(packages[index].path)
    const versions = packages.flatMap(({ path, manifest }, at) => {
      if (manifest.name !== name) return []
      const shasum = createHash('sha1').update(tarball(path)).digest('hex')
      return [[manifest.version, { ...manifest, dist: { shasum, tarball: `${url}/npm/${name}/-/${at}.tgz` } }]]
    })
    if (versions.length === 0) return undefined
    const time = Object.fromEntries(versions.map(([version]) => [version, '2020-01-01T00:00:00.000Z']))
    return JSON.stringify({
      name,
      time,
      'dist-tags': { latest: versions[0][0] },
      versions: Object.fromEntries(versions),
    })
  }

  const answer = (request, response) => {
    const { authorization = '' } = request.headers
    const given = authorization.startsWith('Basic ') ? atob(authorization.slice(6)) : authorization
    const hasToken = given.endsWith(REGISTRY_TOKEN)
    requests.push({ method: request.method, path: request.url, hasToken })
    const body = hasToken ? content(decodeURIComponent(request.url)) : undefined
    const type = request.url.startsWith('/simple/') ? 'text/html' : 'application/json'
    response.writeHead(body ? 200 : hasToken ? 404 : 401, { 'content-type': type }).end(body)
  }
  const server = (tls ? createSecureServer(tls, answer) : createServer(answer)).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  const host = `${tls ? 'localhost' : '127.0.0.1'}:${server.address().port}`
  const url = `${tls ? 'https' : 'http'}://${host}`
  return {
    url,
    requests,
    /** The user's files that name it. */
    settings: {
      '.npmrc': `registry=${url}/npm/\n@acme:registry=${url}/npm/\n//${host}/npm/:_authToken=${REGISTRY_TOKEN}\nfund=false\naudit=false\n${tls ? `cafile=${cert}\n` : ''}`,
      '.config/pip/pip.conf': `[global]\nindex-url = ${url.replace('//', `//alice:${REGISTRY_TOKEN}@`)}/simple/\n${tls ? `cert = ${cert}\n` : ''}`,
    },
  }
}

const tarballs = new Map<string, Buffer>()

function tarball(path: string) {
  const args = ['-cz', '--exclude=node_modules', '-C', dirname(path), basename(path)]
  if (!tarballs.has(path)) tarballs.set(path, execFileSync('tar', args, { maxBuffer: 1 << 26 }))
  return tarballs.get(path)
}

function wheel(directory: string) {
  const cwd = writeFiles(join(directory, 'wheel'), {
    'acme_tools.py': 'def double(x):\n    return 2 * x\n',
    'acme_tools-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: acme-tools\nVersion: 1.0\n',
    'acme_tools-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    'acme_tools-1.0.dist-info/RECORD': '',
  })
  const file = join(directory, WHEEL)
  execFileSync('python3', ['-m', 'zipfile', '-c', file, 'acme_tools.py', 'acme_tools-1.0.dist-info'], { cwd })
  return readFileSync(file)
}
