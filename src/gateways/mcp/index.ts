import type { Gateway } from '../gateway.ts'

export const mcp: Gateway = {
  endpoint: {
    name: 'mcp',
    // The MCP SDK is large, and a hub without agents never needs it.
    handle: async (...request) => (await import('./server.ts')).handleMcp(...request),
  },
}
