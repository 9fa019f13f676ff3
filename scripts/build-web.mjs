// Bundles src/ui/web into dist/web: one page, and assets that are named after their content.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { licencesIn } from './licences.mjs'

const OUT = 'dist/web'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))
rmSync(OUT, { recursive: true, force: true })
mkdirSync(OUT, { recursive: true })

const { metafile } = await build({
  entryPoints: { main: 'src/ui/web/main.tsx', style: 'src/ui/web/styles/index.css', icon: 'src/ui/web/icon.svg' },
  outdir: `${OUT}/assets`,
  entryNames: '[name]-[hash]',
  chunkNames: 'part-[hash]',
  bundle: true,
  splitting: true,
  // Its build for browsers assigns to `innerHTML`, which the page's content policy forbids.
  alias: { 'decode-named-character-reference': './node_modules/decode-named-character-reference/index.js' },
  // Statements stay as they were written, so that coverage can be traced to them.
  minifyWhitespace: true,
  minifyIdentifiers: true,
  sourcemap: 'external',
  format: 'esm',
  target: ['chrome123', 'firefox128', 'safari17.5'],
  loader: { '.woff2': 'file', '.svg': 'copy' },
  define: { 'process.env.NODE_ENV': '"production"' },
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
})

await build({ entryPoints: ['src/ui/web/app/worker.ts'], outdir: OUT, bundle: true, logLevel: 'warning' })
for (const name of ['manifest.json', 'app-icon.png']) copyFileSync(`src/ui/web/app/${name}`, join(OUT, name))

const assets = Object.keys(metafile.outputs).flatMap((path) => (path.endsWith('.map') ? [] : basename(path)))
const page = readFileSync('src/ui/web/index.html', 'utf8').replace(
  /\/assets\/(\w+)\.\w+/g,
  (_, entry) => `/assets/${assets.find((name) => name.startsWith(`${entry}-`))}`,
)
writeFileSync(join(OUT, 'index.html'), page)
writeFileSync(join(OUT, 'LICENSES.txt'), licencesIn(metafile))
