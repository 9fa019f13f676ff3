// Vitest counts only what runs in its own workers. This adds what the built command and the browser ran.
import { mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { mergeProcessCovs } from '@bcoe/v8-coverage'
import { V8CoverageProvider } from '@vitest/coverage-v8/dist/provider.js'
import toIstanbul from 'ast-v8-to-istanbul'
import { parseAstAsync } from 'vitest/node'
import { RECORDS } from './recording.ts'

export class Provider extends V8CoverageProvider {
  override async clean(clean?: boolean) {
    await super.clean(clean)
    mkdirSync(RECORDS, { recursive: true })
    process.env.RECORD_COVERAGE = 'true'
  }

  override async generateCoverage(context) {
    const map = await super.generateCoverage(context)
    for (const script of recorded()) {
      for (const [path, counts] of Object.entries(await bySourceFile(script))) {
        if (map.files().includes(path)) add(map.fileCoverageFor(path).data, counts)
      }
    }
    return map
  }
}

function recorded() {
  let all = { result: [] }
  for (const name of readdirSync(RECORDS).filter((one) => one.endsWith('.json'))) {
    all = mergeProcessCovs([all, { result: JSON.parse(readFileSync(join(RECORDS, name), 'utf8')) }])
  }
  return all.result
}

async function bySourceFile(script) {
  const path = fileURLToPath(script.url)
  const code = readFileSync(path, 'utf8')
  const sourceMap = JSON.parse(readFileSync(`${path}.map`, 'utf8'))
  return toIstanbul({ code, sourceMap, ast: await parseAstAsync(code), coverage: script })
}

/** Compilers agree on where a construct starts, but not on where it ends. One with no match keeps the count that it had. */
function add(total, more) {
  const startOf = (item) => {
    const { line, column } = (item.loc ?? item).start
    return `${item.type} ${line}:${column}`
  }
  for (const [places, counts] of [
    ['statementMap', 's'],
    ['fnMap', 'f'],
    ['branchMap', 'b'],
  ]) {
    const unmatched = Object.entries(more[places]).map(([id, item]) => ({
      start: startOf(item),
      count: more[counts][id],
    }))
    for (const [id, item] of Object.entries(total[places])) {
      const at = unmatched.findIndex(({ start }) => start === startOf(item))
      if (at >= 0) total[counts][id] = sum(total[counts][id], unmatched.splice(at, 1)[0].count)
    }
  }
}

function sum(a, b) {
  return Array.isArray(a) ? a.map((count, arm) => count + (b[arm] ?? 0)) : a + b
}
