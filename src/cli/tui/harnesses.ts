import { saveSettings } from '../../config/save-settings.ts'
import { loadProjectSettings } from '../../config/settings.ts'
import { fileKey } from '../../config/spellings.ts'
import { findProgram, HARNESSES, KNOWN } from '../../harnesses/index.ts'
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

/** Writes the choice into the home's settings. */
export function chooseHarness({ home, env }: Shell, root: string, { program, provider, model }: HarnessChoice): string {
  const wanted = Object.entries({ ...program.spec, provider, model }) as [SettingName, string | undefined][]
  saveSettings(home, wanted)

  const { settings } = loadProjectSettings(home, env, root)
  const overridden = wanted.filter(([name, value]) => settings[name] !== value).map(([name]) => fileKey(name))
  const saved = `New agents and runs use ${[program.title, provider, model].filter(Boolean).join(', ')}. It is in ${home.settings}.`
  if (overridden.length === 0) return saved
  return `${saved} Here, the project's settings or the environment override ${overridden.join(' and ')}.`
}
