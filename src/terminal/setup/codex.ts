import { parse, stringify } from 'smol-toml'
import type { Edit, ServerCommand } from './edit.ts'
import { SETUP_SERVER, serversFile } from './places.ts'

const COMMENT = '# Added by `bullpen setup codex`; `bullpen setup codex --remove` takes it out.'
const TABLE = `mcp_servers\\.${SETUP_SERVER}`
/** Our comment, and our tables with their keys. Codex adds tables of its own round them, so no end marker would hold. */
const OURS = new RegExp(
  `(?:\\r?\\n)?^${COMMENT}\\r?\\n|(?:^\\r?\\n)?^\\[${TABLE}(?:\\.[^\\]\\n]+)?\\].*(?:\\r?\\n[^[#\\r\\n].*)*(?:\\r?\\n)?`,
  'gm',
)
/** Codex gives an MCP server no other variables. */
const PASSED_ON = ['BULLPEN_SESSION', 'BULLPEN_URL', 'BULLPEN_TOKEN', 'CODEX_HOME']

/** Adds the MCP server to the user's Codex or, with no server, takes it out. */
export function codexEdits(env: Record<string, string | undefined>, server?: ServerCommand): Edit[] {
  return [{ path: serversFile('codex', env), change: (text) => withServer(text, server) }]
}

function withServer(text: string, server: ServerCommand | undefined): string {
  const entry = server && {
    ...server,
    env_vars: PASSED_ON,
    default_tools_approval_mode: 'approve',
    omit_tools_from: ['deferred'],
    // Joining is the person's decision, so Codex asks them.
    tools: { join: { approval_mode: 'prompt' } },
  }
  const current = entryIn(text)
  if (stringify({ entry: current }) === stringify({ entry })) return text

  const cleared = text.replace(OURS, '')
  if (entryIn(cleared) !== undefined || apartFromOurs(cleared) !== apartFromOurs(text)) {
    throw new Error(`its entry mcp_servers.${SETUP_SERVER} is in a form that cannot be taken out safely.`)
  }
  if (!entry) return cleared
  const block = `${cleared === '' ? '' : '\n'}${COMMENT}\n${stringify({ mcp_servers: { [SETUP_SERVER]: entry } }).trimEnd()}\n`
  const added = cleared + (text.includes('\r\n') ? block.replaceAll('\n', '\r\n') : block)
  try {
    parse(added)
  } catch {
    throw new Error(
      'mcp_servers is an inline table, which TOML lets nothing be added to. Write it as [mcp_servers.NAME].',
    )
  }
  return added
}

function serversIn(config: Record<string, unknown>): Record<string, unknown> {
  return (config.mcp_servers ?? {}) as Record<string, unknown>
}

function entryIn(text: string): unknown {
  return serversIn(parse(text))[SETUP_SERVER]
}

function apartFromOurs(text: string): string {
  const config = parse(text)
  const { mcp_servers: _, ...rest } = config
  return stringify({ rest, servers: { ...serversIn(config), [SETUP_SERVER]: undefined } })
}
