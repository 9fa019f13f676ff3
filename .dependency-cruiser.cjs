// The layers of docs/architecture.md. Each folder may import itself, protocol/ and those listed here.
const libraries = ['workspace', 'harnesses', 'memory', 'skills', 'forges']
const layers = {
  protocol: [],
  config: [],
  store: [],
  hub: ['store'],
  gateways: ['hub'],
  client: [],
  // The file lock is made of SQLite, but knows nothing of the record.
  workspace: ['store/lock.ts'],
  harnesses: ['workspace'],
  memory: ['workspace', 'config', 'store/lock.ts'],
  skills: ['workspace', 'config'],
  forges: ['workspace'],
  runner: ['client', ...libraries],
  terminal: ['client', 'runner', ...libraries],
  workflows: ['client', 'runner', ...libraries],
  room: ['client'],
  tui: ['room', 'client'],
  web: ['room', 'client'],
  demo: ['workspace'],
}

module.exports = {
  forbidden: [
    ...Object.entries(layers).map(([layer, allowed]) => ({
      name: `layer-${layer}`,
      severity: 'error',
      from: { path: `^src/${layer}/` },
      to: { path: '^src/', pathNot: `^src/(${[layer, 'protocol', ...allowed].join('|')})(/|$)` },
    })),
    {
      name: 'every-folder-is-a-layer',
      severity: 'error',
      from: { path: '^src/', pathNot: `^src/(cli|${Object.keys(layers).join('|')})/` },
      to: {},
    },
    {
      name: 'gateways-see-only-the-hub-itself',
      severity: 'error',
      from: { path: '^src/gateways/' },
      to: { path: '^src/hub/', pathNot: '^src/hub/hub\\.ts$' },
    },
    {
      name: 'protocol-does-no-io',
      severity: 'error',
      from: { path: '^src/protocol/' },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'one-executor',
      comment: 'Start programs through src/workspace/exec.ts.',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/workspace/exec\\.ts$' },
      to: { path: '^(node:)?child_process$|(^|node_modules/)execa(/|$)' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only', 'dynamic-import'] } },
    },
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
}
