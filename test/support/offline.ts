import { execFileSync } from 'node:child_process'
import { mkdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { offlineEnvironment } from '../../src/demo/offline.ts'
import type { ModelRequest, Script, Step } from '../../src/demo/script.ts'
import { startScriptedModel } from '../../src/demo/scripted-model.ts'
import { recordingEnvironment } from '../coverage/recording.ts'

export const HARNESS_BIN = fileURLToPath(new URL('../harnesses/node_modules/.bin', import.meta.url))
const MORE_MODULES = fileURLToPath(new URL('../harnesses/more/node_modules', import.meta.url))
const PLATFORM = `${process.platform}-${process.arch}`
export const SYSTEM_PATH = `${dirname(process.execPath)}:/usr/bin:/bin`

/** A model that Codex knows, and drives by writing code instead of calling tools. */
export const CODE_MODE_MODEL = 'gpt-6.3-astra'

export const VARIANTS = [
  { title: 'Claude Code', harness: 'claude', model: undefined },
  { title: 'Codex with classic tools', harness: 'codex', model: undefined },
  { title: 'Codex in code mode', harness: 'codex', model: CODE_MODE_MODEL },
] as const

/** These are not on a world's PATH until a test puts them there with `installMore`. */
export const MORE_VARIANTS = [
  { title: 'Copilot', harness: 'copilot', model: undefined },
  { title: 'OpenCode', harness: 'acp', acpCommand: 'opencode', model: undefined },
  { title: 'Gemini CLI', harness: 'acp', acpCommand: 'gemini', model: undefined },
] as const

/**
 * Lays out the other harnesses under `prefix` as `npm install -g` would. It gives a PATH that has all five, and a place
 * for the temporary files that they leave behind.
 */
export function installMore(prefix: string) {
  const links = {
    'bin/opencode': `opencode-${PLATFORM}/bin/opencode`,
    // OpenCode downloads ripgrep if it finds none, and has no switch to stop that.
    'bin/rg': `@github/copilot-sdk-${PLATFORM}/ripgrep/bin/${PLATFORM}/rg`,
    'bin/gemini': '.bin/gemini',
    'lib/node_modules/@github/copilot-sdk': '@github/copilot-sdk',
  }
  for (const [link, target] of Object.entries(links)) {
    mkdirSync(dirname(join(prefix, link)), { recursive: true })
    symlinkSync(join(MORE_MODULES, target), join(prefix, link))
  }
  mkdirSync(join(prefix, 'tmp'))
  return { PATH: `${join(prefix, 'bin')}:${HARNESS_BIN}:${SYSTEM_PATH}`, TMPDIR: join(prefix, 'tmp') }
}

/** A scripted model, an empty repository, and the only kind of environment in which a harness is ever run here. */
export async function offlineWorld(directory: string) {
  const requests: ModelRequest[] = []
  let script: Script = () => ({ say: 'ok' })
  const model = await startScriptedModel((request) => {
    requests.push(request)
    return script(request)
  })
  const env = {
    ...offlineEnvironment(directory, model.url, `${HARNESS_BIN}:${SYSTEM_PATH}`),
    ...recordingEnvironment(),
  }
  const repository = (name: string) => {
    const root = join(directory, name)
    mkdirSync(root, { recursive: true })
    execFileSync('git', ['init', '--quiet', '--initial-branch=main'], { cwd: root, env })
    return root
  }
  return {
    directory,
    env,
    requests,
    repository,
    repo: repository('app'),
    close: model.close,
    script(next: Script) {
      script = next
    },
  }
}

/** A script that takes these steps after each prompt, and then says "done". */
export function steps(...all: Step[]): Script {
  return ({ results }) => all[results.length] ?? { say: 'done' }
}

/** Something that a script can wait for, and a test can let happen. */
export function gate() {
  let open = () => {}
  const opened = new Promise<void>((resolve) => {
    open = resolve
  })
  return { open, opened }
}
