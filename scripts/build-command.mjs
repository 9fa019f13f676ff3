// Bundles the command into dist/cli, over the compiler's main.js. Finding and opening some 900 modules one at a time
// was half of a hub's start. The library, the hook and the bridge stay as the compiler wrote them.
import { readFileSync, writeFileSync } from 'node:fs'
import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { licencesIn } from './licences.mjs'

/**
 * The dependencies that every hub loads, and those that must share our copy of zod. Node would also scan each CommonJS one
 * among them for its exports, which costs a hub time and memory.
 */
const BUNDLED = [
  ...['@agentclientprotocol/sdk', '@hono/node-server', '@modelcontextprotocol/server', '@opentelemetry/api'],
  ...['commander', 'fastest-levenshtein', 'hono', 'ini', 'jsonc-parser', 'kysely', 'p-limit', 'pino', 'prom-client'],
  ...['smol-toml', 'which', 'yaml', 'zod'],
]

process.chdir(fileURLToPath(new URL('..', import.meta.url)))
const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'))

/**
 * Keeps `import.meta.url` at the place in dist/ where the compiler puts each module, since files are found from there.
 * @type {import('esbuild').Plugin}
 */
const ownPlaces = {
  name: 'own-places',
  setup({ onLoad }) {
    onLoad({ filter: /\.tsx?$/ }, ({ path }) => {
      const place = JSON.stringify(`../${relative('src', path).replace(/\.tsx?$/, '.js')}`)
      const contents = readFileSync(path, 'utf8')
        .replaceAll('import.meta.url', `new URL(${place}, $&).href`)
        // Only in this form is what we do not use of zod left out, such as its sixty locales.
        .replace("import { z } from 'zod'", "import * as z from 'zod'")
      return { contents, loader: 'default' }
    })
  },
}

const { metafile } = await build({
  entryPoints: ['src/cli/main.ts'],
  outdir: 'dist/cli',
  bundle: true,
  // Each command still loads only what it needs.
  splitting: true,
  chunkNames: 'part-[hash]',
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // The other build of jsonc-parser finds its files in a way that no bundler can follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED.includes(name)),
  // For the CommonJS packages among them.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  plugins: [ownPlaces],
  // Node keeps the text of every module in memory. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  sourcemap: 'external',
  sourcesContent: false,
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
})
writeFileSync('dist/cli/LICENSES.txt', licencesIn(metafile))
