import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/**
 * A bundle redistributes its libraries and fonts, so their licences go with it.
 * @param {import('esbuild').Metafile} metafile
 * @returns {string}
 */
export function licencesIn(metafile) {
  const used = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))
  const packages = new Set(used.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []))
  const texts = [...packages].sort().map((directory) => {
    const file = readdirSync(directory).find((name) => /^licen[cs]e/i.test(name))
    if (!file) throw new Error(`${directory} has no licence file.`)
    return `== ${directory.split('node_modules/').at(-1)} ==\n\n${readFileSync(join(directory, file), 'utf8')}`
  })
  return texts.join('\n\n')
}
