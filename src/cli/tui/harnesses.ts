import { isMap, isScalar, parseDocument } from 'yaml'
import { prepareHome } from '../../config/home.ts'
import { loadProjectSettings } from '../../config/settings.ts'
import { fileKey } from '../../config/spellings.ts'
import { readTextFile } from '../../config/text-file.ts'
import { bareKey } from '../../config/yaml-source.ts'
import { findProgram, HARNESSES, KNOWN } from '../../harnesses/index.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import type { SettingName } from '../../protocol/settings.ts'
import { PROVIDERS } from '../../runner/machine/providers.ts'
import type { HarnessChoice, Program } from '../../ui/tui/machine.ts'
import type { Shell } from '../shell/shell.ts'

export function programsIn({ home, env }: Shell, root: string): Program[] {
  const { settings } = loadProjectSettings(home, env, root)
  return KNOWN.map(({ name, title, installCommand, harness, acpCommand }) => {
    const program = findProgram(harness, { settings, root, path: env.PATH, acpCommand })
    return {
      name,
      title,
      installCommand,
      installed: program !== undefined,
      spec: { harness, acpCommand },
      providers: PROVIDERS[harness] ?? [],
      signIn: program === undefined ? undefined : HARNESSES[harness].signInCommand({ program, acpCommand }),
    }
  })
}

/** Writes the choice into the home's settings, and leaves the rest of that file as it is, comments included. */
export function chooseHarness({ home, env }: Shell, root: string, { program, provider, model }: HarnessChoice): string {
  const wanted = Object.entries({ ...program.spec, provider, model }) as [SettingName, string | undefined][]
  const file = parseDocument(readTextFile(home.settings) ?? '')
  const pairs = isMap(file.contents) ? file.contents.items : []
  const keys = pairs.flatMap(({ key }) => (isScalar(key) ? [key] : []))
  for (const [name, value] of wanted) {
    const key = keys.find((given) => bareKey(String(given.value)) === bareKey(name))
    if (value !== undefined) file.set(key ?? fileKey(name), value)
    // The comment above a setting would go with it, and may be about the whole file.
    else if (key && file.delete(key) && key.commentBefore)
      file.commentBefore = [file.commentBefore, key.commentBefore].filter(Boolean).join('\n')
  }
  prepareHome(home)
  writePrivateFile(home.settings, String(file))

  const { settings } = loadProjectSettings(home, env, root)
  const overridden = wanted.filter(([name, value]) => settings[name] !== value).map(([name]) => fileKey(name))
  const saved = `New agents and runs use ${[program.title, provider, model].filter(Boolean).join(', ')}. It is in ${home.settings}.`
  if (overridden.length === 0) return saved
  return `${saved} Here, the project's settings or the environment override ${overridden.join(' and ')}.`
}
