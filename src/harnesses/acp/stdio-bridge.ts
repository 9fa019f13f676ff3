// The team's tools for an agent that takes MCP servers only over stdio. The hub's endpoint keeps no session.
import { createInterface } from 'node:readline'
import { createParser } from 'eventsource-parser'

const [url = ''] = process.argv.slice(2)
const headers = {
  authorization: `Bearer ${process.env.BULLPEN_TOKEN}`,
  accept: 'application/json, text/event-stream',
  'content-type': 'application/json',
}

function write(message: unknown): void {
  process.stdout.write(`${JSON.stringify(message)}\n`)
}

async function relay(line: string): Promise<void> {
  let id: unknown
  try {
    id = JSON.parse(line).id
    const response = await fetch(url, { method: 'POST', headers, body: line })
    const body = await response.text()
    if (!response.ok) throw new Error(`The hub answered ${response.status}: ${body}`)
    if (response.headers.get('content-type')?.startsWith('text/event-stream')) {
      createParser({ onEvent: ({ data }) => data && write(JSON.parse(data)) }).feed(body)
    } else if (body) {
      write(JSON.parse(body))
    }
  } catch (error) {
    if (id !== undefined) write({ jsonrpc: '2.0', id, error: { code: -32603, message: String(error) } })
  }
}

createInterface({ input: process.stdin }).on('line', relay)
