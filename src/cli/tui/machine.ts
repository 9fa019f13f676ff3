import { openAsBlob } from 'node:fs'
import { basename, join } from 'node:path'
import { loadProjectSettings } from '../../config/settings.ts'
import { readTextFile } from '../../config/text-file.ts'
import { oneLine } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { VERSION } from '../../protocol/core/version.ts'
import { harnessEnvironment } from '../../runner/machine/environment.ts'
import type { Machine } from '../../ui/tui/machine.ts'
import { execute, runInForeground } from '../../workspace/exec/exec.ts'
import { isFile } from '../../workspace/paths.ts'
import { MAIN, PACKAGE_ROOT } from '../shell/installation.ts'
import type { Shell } from '../shell/shell.ts'
import { openInBrowser } from '../web/browser.ts'
import { chooseHarness, programsIn } from './harnesses.ts'
import { notifyDesktop } from './notifier.ts'

const CHANGELOG = join(PACKAGE_ROOT, 'CHANGELOG.md')
const FEEDBACK_CHARACTERS = 1500
const DOCTOR_SECONDS = 1800

export function thisMachine(shell: Shell, root: string): Machine {
  const { env } = shell
  const settings = () => loadProjectSettings(shell.home, env, root).settings
  const { notify } = settings()
  return {
    root,
    colours: !env.NO_COLOR,
    bell: notify === 'bell' || notify === 'both',
    notify(title, body) {
      if (notify !== 'desktop' && notify !== 'both') return
      notifyDesktop(env, title, body).catch(() => undefined)
    },
    programs: () => programsIn(shell, root),
    choose: (choice) => chooseHarness(shell, root, choice),
    async signIn({ title, signIn: [program = '', ...args] = [] }) {
      // Ctrl-C reaches every process of the terminal, and is meant for the sign-in alone.
      const ignore = () => undefined
      process.on('SIGINT', ignore)
      const own = harnessEnvironment(env, settings().env)
      const failure = (why: string) =>
        new BullpenError('harness_unavailable', `${title}'s sign-in did not finish.`, why)
      let code: number | null
      try {
        code = runInForeground(program, args, { cwd: root, env: own })
      } catch (error) {
        throw failure(explain(error))
      } finally {
        setImmediate(() => process.off('SIGINT', ignore))
      }
      if (code !== 0) throw failure(`To see why, run: ${[program, ...args].join(' ')}`)
    },
    async doctor(fix) {
      // It exits with 1 when it finds a fault, and its report is the result either way.
      const args = [MAIN, 'doctor', ...(fix ? ['--fix'] : [])]
      const { stdout, stderr } = await execute(process.execPath, args, {
        cwd: root,
        env,
        timeoutSeconds: DOCTOR_SECONDS,
      })
      return `${stdout}${stderr}`.trimEnd()
    },
    changelog: () => readTextFile(CHANGELOG) ?? `This copy of Bullpen ${VERSION} has no changelog.`,
    feedbackUrl: (words) => feedbackUrl(settings().feedbackRepository, words),
    file(typed) {
      const path = [
        typed.trim(),
        typed
          .trim()
          .replace(/^(['"])(.*)\1$/, '$2')
          .replace(/\\(.)/g, '$1'),
      ]
        .map((one) => shell.path(one))
        .find(isFile)
      return path ? openAsBlob(path).then((blob) => new File([blob], basename(path))) : undefined
    },
    open: (url) => openInBrowser(env, url),
  }
}

function feedbackUrl(repository: string | undefined, words: string): string {
  if (!repository) {
    const hint = 'Set `feedback_repository` to OWNER/NAME in your config.yaml.'
    throw new BullpenError('invalid_settings', 'No repository is set for feedback.', hint)
  }
  if (words.length > FEEDBACK_CHARACTERS) {
    const hint = 'Start with less, and add the rest in the browser.'
    throw new BullpenError(
      'limit_exceeded',
      `A link holds ${FEEDBACK_CHARACTERS} characters of a report at most.`,
      hint,
    )
  }
  const url = new URL(`${repository.replace(/\/$/, '')}/issues/new`, 'https://github.com/')
  const versions = `Bullpen ${VERSION}, Node ${process.versions.node}, ${process.platform} ${process.arch}`
  url.searchParams.set('title', oneLine(words, 80))
  url.searchParams.set('body', `${words || 'What happened, and what did you expect?'}\n\n---\n${versions}`)
  return url.href
}
