import { type Env, execute } from '../../workspace/exec/exec.ts'
import { notifyOverBus } from './session-bus.ts'

const PATIENCE_SECONDS = 5

/** Shows a notification on the desktop. Any local user can read a command line, so members' text is never on one. */
export async function notifyDesktop(env: Env, title: string, body: string, platform = process.platform): Promise<void> {
  const run = (program: string, args: string[], input?: string) =>
    execute(program, args, { env, input, timeoutSeconds: PATIENCE_SECONDS })
  if (platform === 'darwin') return void (await run('osascript', ['-l', 'JavaScript', '-'], macScript(title, body)))
  // A notification's body is markup.
  const plain = body.replaceAll('&', '&amp;').replaceAll('<', '&lt;')
  // `notify-send` takes text as arguments only. Where there is no bus, as under WSL, it is often a stand-in that works.
  await notifyOverBus(env, title, plain, PATIENCE_SECONDS).catch(() =>
    run('notify-send', ['--app-name=Bullpen', 'Bullpen', 'There is a message for you.']),
  )
}

/** The text is a JSON value in plain ASCII, so it can be neither code nor read in the wrong encoding. */
function macScript(title: string, body: string): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return [
    'const app = Application.currentApplication()',
    'app.includeStandardAdditions = true',
    `app.displayNotification(...${JSON.stringify([body, { withTitle: title }]).replace(/[^ -~]/g, escaped)})`,
  ].join('\n')
}
