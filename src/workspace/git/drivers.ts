import { BullpenError, explain } from '../../protocol/core/errors.ts'
import type { Outcome } from '../exec/exec.ts'
import type { GitSetting } from './config.ts'

// A filter or merge driver is the user's setting, but it may name a script that an agent has edited, and an agent's
// `.gitattributes` chooses what it runs on.

/** Turns a shell command into one that runs it in the sandbox, with the same directory, variables, input and output. */
export type Confine = (command: string, root: string, mayWrite: boolean) => Promise<string>

export interface Drivers {
  /** Settings that take the place of the user's. */
  config: string[]
  /** Those that could not be confined. Each prints its mark instead of running. */
  refused: { mark: string; error: BullpenError }[]
}

interface Driver {
  key: string
  section: string
  name: string
  step: string
  command: string
}

const DRIVER_KEY = /^(filter|merge)\.(.*)\.(clean|smudge|process|driver)$/
/** What `git lfs install` and `git-crypt init` write. A path is left out, since it could lead into a workspace. */
const STOCK = [
  /^git[- ]lfs (clean|smudge|filter-process)( --skip)?( --)?( %f)?$/,
  /^("?)(\/usr(\/local)?\/bin\/|\/opt\/homebrew\/bin\/)?git-crypt\1 (clean|smudge)( --key-name=[\w-]+)?$/,
  // The usual way to say "keep ours", and to turn a filter off.
  /^(true|false|cat|)$/,
]

let confine: Confine | undefined

/** Until this is called, a git command that needs a filter or a merge driver fails. */
export function confineGitCommandsWith(wrap: Confine | undefined): void {
  confine = wrap
}

export async function confinedDrivers(settings: GitSetting[], root: string, wrap = confine): Promise<Drivers> {
  const drivers: Drivers = { config: [], refused: [] }
  for (const driver of driversIn(settings)) {
    if (STOCK.some((stock) => stock.test(driver.command))) continue
    try {
      drivers.config.push(`${driver.key}=${await confined(driver, root, wrap)}`)
    } catch (cause) {
      const mark = `bullpen-refused-driver-${drivers.refused.length}.`
      const what = `${driver.section === 'filter' ? 'filter' : 'merge driver'} "${driver.name}"`
      const message = `Git needs the ${what} in ${root}, which may run only in the sandbox. ${explain(cause)}`
      drivers.refused.push({ mark, error: new BullpenError('unavailable', message, null, { cause }) })
      drivers.config.push(`${driver.key}=echo ${mark} >&2; exit 1`, ...stoppingGit(driver, settings))
    }
  }
  return drivers
}

export function assertNoneRefused({ refused }: Drivers, { stderr }: Outcome): void {
  const needed = refused.find(({ mark }) => stderr.includes(mark))
  if (needed) throw needed.error
}

/** For a command that only compares files, and takes one that differs as a reason to look again later. */
export function withoutFilters(settings: GitSetting[]): string[] {
  const filters = driversIn(settings).filter(({ section }) => section === 'filter')
  return filters.flatMap(({ key, name }) => [`${key}=`, `filter.${name}.required=false`])
}

function driversIn(settings: GitSetting[]): Driver[] {
  const strongest = new Map(settings.filter(({ key }) => DRIVER_KEY.test(key)).map(({ key, value }) => [key, value]))
  return [...strongest].map(([key, command]) => {
    const [, section = '', name = '', step = ''] = DRIVER_KEY.exec(key) ?? []
    if (name.includes('=')) {
      throw new BullpenError('conflict', `Git's setting ${key} cannot be confined.`, 'Take the "=" out of its name.')
    }
    return { key, section, name, step, command: command ?? '' }
  })
}

/** Git pastes file names into the command. Inside the wrapper's quotes they would be code, so they go in variables. */
async function confined({ step, command }: Driver, root: string, wrap: Confine | undefined): Promise<string> {
  if (!wrap) throw new Error('No sandbox is set up.')
  if (step === 'process') return wrap(command, root, false)
  const exports = new Set<string>()
  const inner = command.replace(step === 'driver' ? /%([%OABLPSXY])/g : /%([%f])/g, (_, letter: string) => {
    if (letter === '%') return '%'
    const variable = `BULLPEN_DRIVER_${letter.toUpperCase()}`
    exports.add(`${variable}=%${letter}; export ${variable}; `)
    return `"\${${variable}?}"`
  })
  return [...exports].join('') + (await wrap(inner, root, step === 'driver')).replaceAll('%', '%%')
}

/** Git goes on with unfiltered content unless a filter is required, and a required one must have both directions. */
function stoppingGit({ section, name }: Driver, settings: GitSetting[]): string[] {
  if (section !== 'filter') return []
  const missing = ['clean', 'smudge'].filter((step) => !settings.some(({ key }) => key === `filter.${name}.${step}`))
  return [`filter.${name}.required=true`, ...missing.map((step) => `filter.${name}.${step}=cat`)]
}
