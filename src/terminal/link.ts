import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { connect, createServer, type Socket } from 'node:net'
import { createInterface } from 'node:readline'

// How the programs that a harness starts (hooks, the MCP server) reach the process that hosts its session: one JSON line
// each way over a Unix socket in a private directory. Hooks load this file for every call, so it imports nothing of ours.

export type Request =
  | { kind: 'hook'; waits: boolean; input: unknown; harnessPid: number; inbox: { path?: string; token?: string } }
  | { kind: 'tool'; name: string; input: unknown }

/** `hungUp` aborts when the caller has gone. */
export type Answerer = (request: Request, hungUp: AbortSignal) => Promise<unknown>

async function firstLine(socket: Socket): Promise<unknown> {
  const lines = createInterface({ input: socket })
  socket.on('close', () => lines.close())
  for await (const line of lines) return JSON.parse(line)
  return undefined
}

/** Gives undefined if the host hangs up without an answer. */
export async function callLink(path: string, request: Request): Promise<unknown> {
  const socket = connect(path)
  try {
    await once(socket, 'connect')
    socket.write(`${JSON.stringify(request)}\n`)
    return await firstLine(socket)
  } finally {
    socket.destroy()
  }
}

/** Gives the way to close it. */
export async function serveLink(path: string, answer: Answerer): Promise<() => void> {
  const callers = new Set<Socket>()
  const server = createServer(async (socket) => {
    const hungUp = new AbortController()
    callers.add(socket)
    socket.on('error', () => undefined)
    socket.on('close', () => {
      callers.delete(socket)
      hungUp.abort()
    })
    try {
      const request = (await firstLine(socket)) as Request
      socket.resume()
      socket.end(`${JSON.stringify((await answer(request, hungUp.signal)) ?? null)}\n`)
    } catch {
      socket.destroy()
    }
  })
  rmSync(path, { force: true })
  await once(server.listen(path), 'listening')
  return () => {
    server.close()
    for (const socket of callers) socket.destroy()
  }
}
