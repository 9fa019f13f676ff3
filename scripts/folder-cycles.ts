// Fails if folders import each other, however indirectly: at every depth, a folder's parts must have an order in which
// each imports only earlier ones. Imports of types count, since a reader has to follow those too.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import ts from 'typescript'

const root = process.argv[2] ?? 'src'
/** For each part of a folder, the other parts that it imports, each with one import that shows it. */
const graph = new Map<string, Map<string, string>>()

/** The folder or file that holds `path`, at the depth where its way parts from that of `other`. */
function partOf(path: string, other: string): string {
  const [names, others] = [path.split('/'), other.split('/')]
  const depth = names.findIndex((name, index) => name !== others[index])
  return names.slice(0, depth + 1).join('/') + (depth < names.length - 1 ? '/' : '')
}

for (const name of readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((one) => /\.tsx?$/.test(one))) {
  const file = join(root, name)
  for (const { fileName } of ts.preProcessFile(readFileSync(file, 'utf8')).importedFiles) {
    if (!fileName.startsWith('.')) continue
    const target = join(dirname(file), fileName)
    const from = partOf(file, target)
    graph.set(from, (graph.get(from) ?? new Map()).set(partOf(target, file), `${file} → ${target}`))
  }
}

/** The imports that lead from a part back to itself by the shortest way, if there is one. */
function wayBack(start: string): string[] | undefined {
  const ways = new Map([[start, [] as string[]]])
  for (const [part, way] of ways) {
    for (const [next, example] of graph.get(part) ?? []) {
      if (next === start) return [...way, example]
      if (!ways.has(next)) ways.set(next, [...way, example])
    }
  }
  return undefined
}

for (const folder of [...graph.keys()].filter((part) => part.endsWith('/'))) {
  const way = wayBack(folder)
  if (!way) continue
  console.error(`${folder} is in a cycle:\n  ${way.join('\n  ')}`)
  process.exitCode = 1
}
