// The layers of docs/architecture.md. Each folder may import itself, lib/, protocol/ and those listed here.
const libraries = ['workspace', 'harnesses', 'memory', 'skills', 'forges']
const layers = {
  protocol: [],
  // A project is known from inside its worktrees, and after it has moved.
  config: ['workspace/git/private/places.ts', 'workspace/worktree/moves.ts'],
  store: [],
  hub: ['store'],
  // A phone and a chat service are offered the same requests, with the same answers, as the UIs.
  gateways: ['hub', 'client', 'ui/model'],
  loops: [],
  client: ['loops'],
  // The file lock is made of SQLite, but knows nothing of the record.
  workspace: ['store/lock.ts'],
  harnesses: ['workspace'],
  memory: ['workspace', 'config', 'store/lock.ts'],
  skills: ['workspace', 'config'],
  forges: ['workspace', 'config'],
  runner: ['client', 'loops', ...libraries],
  terminal: ['client', 'runner', ...libraries],
  workflows: ['client', 'runner', ...libraries],
  server: ['config', 'store', 'hub', 'gateways', 'client', 'runner', 'workflows', ...libraries],
  'ui/model': ['client'],
  'ui/tui': ['ui/model', 'client'],
  'ui/web': ['ui/model', 'client'],
  demo: ['workspace'],
}

module.exports = {
  forbidden: [
    ...Object.entries(layers).map(([layer, allowed]) => ({
      name: `layer-${layer}`,
      severity: 'error',
      from: { path: `^src/${layer}/` },
      to: { path: '^src/', pathNot: `^src/(${[layer, 'lib', 'protocol', ...allowed].join('|')})(/|$)` },
    })),
    {
      name: 'every-folder-is-a-layer',
      severity: 'error',
      from: { path: '^src/', pathNot: `^src/(cli|lib|${Object.keys(layers).join('|')})/` },
      to: {},
    },
    {
      name: 'gateways-see-only-the-hub-itself',
      comment: 'And what a feature offers them through `Hub.gatewayApi`.',
      severity: 'error',
      from: { path: '^src/gateways/' },
      to: { path: '^src/hub/', pathNot: '^src/hub/(core/hub|features/[^/]+/gateway-api)\\.ts$' },
    },
    {
      name: 'lib-knows-nothing-of-bullpen',
      severity: 'error',
      from: { path: '^src/lib/' },
      to: { path: '^src/', pathNot: '^src/lib/' },
    },
    {
      name: 'the-core-knows-no-feature',
      severity: 'error',
      from: { path: '^src/[^/]+/core/' },
      to: { path: '^src/[^/]+/features(/|\\.ts$)' },
    },
    {
      name: 'protocol-does-no-io',
      severity: 'error',
      from: { path: '^src/protocol/' },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'one-executor',
      comment: 'Start programs through src/workspace/exec/exec.ts.',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/workspace/exec/exec\\.ts$' },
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
