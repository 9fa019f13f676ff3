import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Launch } from '../../harnesses/harness.ts'
import { HARNESSES } from '../../harnesses/index.ts'
import { sha256 } from '../../lib/sha256.ts'
import type { HarnessName } from '../../protocol/core/fields.ts'
import type { Machine } from './machine.ts'

/** Says so if that release of the harness has not been tested. */
export function untested(harness: HarnessName, launch: Launch, version: string | undefined): string | undefined {
  const { title, testedVersions } = HARNESSES[harness]
  const [tested = [], release] = [testedVersions?.(launch), /\d+\.\d+/.exec(version ?? '')?.[0]]
  if (!release || tested.length === 0 || tested.includes(release)) return undefined
  return `${title} ${version} is outside the tested range (${tested.join(', ')}). \`bullpen doctor --live\` tries it out.`
}

/** The same, but only once for each release. A program is asked for its version once for each time that it is installed. */
export async function untestedVersion(
  { homeRoot }: Machine,
  harness: HarnessName,
  launch: Launch,
): Promise<string | undefined> {
  const isNew = (what: string) => {
    const mark = join(homeRoot, 'run', 'versions', sha256(what).slice(0, 24))
    if (existsSync(mark)) return false
    mkdirSync(dirname(mark), { recursive: true })
    writeFileSync(mark, '')
    return true
  }
  if (!HARNESSES[harness].testedVersions || !isNew(`${launch.program} ${statSync(launch.program).ctimeMs}`))
    return undefined
  const notice = untested(harness, launch, await HARNESSES[harness].version(launch))
  return notice && isNew(notice) ? notice : undefined
}
