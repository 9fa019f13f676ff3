import { spawn } from 'node:child_process'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { buffer } from 'node:stream/consumers'

/** Serves git's own protocol for the bare repositories under `root`, to whoever has the token as their password. */
export async function serveGit(root: string, token: string, request: IncomingMessage, response: ServerResponse) {
  const given = Buffer.from(request.headers.authorization?.replace(/^Basic /, '') ?? '', 'base64').toString()
  if (!given.endsWith(`:${token}`)) return response.writeHead(401, { 'www-authenticate': 'Basic realm="GitHub"' }).end()

  const [path, query = ''] = request.url.split('?')
  const env = {
    ...{ PATH: process.env.PATH, GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'token' },
    ...{ REQUEST_METHOD: request.method, PATH_INFO: path, QUERY_STRING: query },
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    GIT_PROTOCOL: request.headers['git-protocol'],
  }
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] })
  request.on('error', () => backend.stdin.end()).pipe(backend.stdin.on('error', () => {}))
  const output = await buffer(backend.stdout)
  const boundary = output.indexOf('\r\n\r\n')
  const lines = output.subarray(0, boundary).toString().split('\r\n')
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')))
  return response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(boundary + 4))
}
