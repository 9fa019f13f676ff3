import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Catalogue } from '../src/memory/catalogue.ts'
import { passagesFor, relevant } from '../src/memory/recall.ts'
import { Seen } from '../src/memory/seen.ts'
import { Settings } from '../src/protocol/settings.ts'
import { type Figure, timeRatio } from './figures.ts'

const VOCABULARY = 8000
const WORDS_PER_FILE = 120
const WORDS_PER_TASK = 20
const TASKS = 20
const ROUNDS = 101
const SYLLABLES = 'ba ko mi tu ra ve lo zi pa nu de fo gu ha ji ky wa xe cu so'.split(' ')

const settings = Settings.parse({})

/** Seeded text whose words follow Zipf's law, so that a task shares some of its words with most files. */
function writer(seed: number): (words: number) => string {
  let state = seed
  const word = () => {
    state = (state * 48_271) % 2_147_483_647
    const rank = Math.floor(VOCABULARY ** (state / 2_147_483_647))
    return `${[1, 20, 400].map((place) => SYLLABLES[Math.floor(rank / place) % 20]).join('')}k`
  }
  return (words) => Array.from({ length: words }, word).join(' ')
}

async function indexed(directory: string, files: number) {
  const text = writer(files)
  mkdirSync(join(directory, 'project'), { recursive: true })
  for (let at = 0; at < files; at++)
    writeFileSync(
      join(directory, 'project', `${at}.md`),
      `---\ndescription: ${text(6)}\n---\n${text(WORDS_PER_FILE)}\n`,
    )
  const catalogue = new Catalogue(directory, settings.memoryFileCharacters)
  const startMs = performance.now()
  await catalogue.refresh()
  return { catalogue, indexingMs: performance.now() - startMs }
}

/** All that a wake does with its memory, for each of the tasks. */
async function timeOf(catalogue: Catalogue, tasks: string[]): Promise<number> {
  const startMs = performance.now()
  for (const task of tasks) {
    await catalogue.refresh()
    const recalled = relevant(catalogue, task, settings.memoryRecallFiles)
    if (passagesFor(catalogue.system(), recalled, new Seen(), settings.memoryBudgetCharacters).length === 0)
      throw new Error(`Nothing was recalled for "${task}".`)
  }
  return performance.now() - startMs
}

export async function recall(): Promise<Figure[]> {
  const directory = mkdtempSync(join(tmpdir(), 'bullpen-bench-'))
  try {
    const [small, large] = [await indexed(join(directory, 'small'), 500), await indexed(join(directory, 'large'), 5000)]
    const text = writer(1)
    const times = { small: [] as number[], large: [] as number[] }
    for (let round = 0; round < ROUNDS; round++) {
      const tasks = Array.from({ length: TASKS }, () => text(WORDS_PER_TASK))
      times.small.push(await timeOf(small.catalogue, tasks))
      times.large.push(await timeOf(large.catalogue, tasks))
    }
    for (const { catalogue } of [small, large]) catalogue.close()
    return [
      timeRatio(`Recall over 5,000 memory files against 500, for ${TASKS} tasks`, times.large, times.small, 3),
      { measure: 'Indexing 5,000 memory files', result: `${(large.indexingMs / 1000).toFixed(1)} s` },
    ]
  } finally {
    rmSync(directory, { recursive: true, force: true })
  }
}
