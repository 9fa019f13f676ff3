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
  const texts = [...packages]
    .sort()
    .map((directory) => `== ${directory.split('node_modules/').at(-1)} ==\n\n${licenceOf(directory)}`)
  return texts.join('\n\n')
}

/**
 * @param {string} directory
 * @returns {string}
 */
function licenceOf(directory) {
  const file = readdirSync(directory).find((name) => /^licen[cs]e/i.test(name))
  if (file) return readFileSync(join(directory, file), 'utf8')
  // The Unlicense asks for no notice, so a package under it may ship none.
  const { license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'))
  if (license === 'Unlicense') return 'In the public domain, under the Unlicense: https://unlicense.org\n'
  throw new Error(`${directory} has no licence file.`)
}
