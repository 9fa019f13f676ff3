import { join } from 'node:path'
import type { Env } from '../../../config/home.ts'

/** What the service runs. */
export interface Job {
  command: string[]
  directory: string
  env: Record<string, string>
  log: string
}

/** One hub's service under one of the programs that start things at login. */
export interface Definition {
  file: string
  text(job: Job): string
  /** Commands, in order. `start` follows the writing of the file, `stop` precedes its removal and `forget` follows it. */
  start: string[][]
  restart: string[]
  stop: string[]
  forget: string[][]
  /** How to see what it is doing. */
  status: string
  advice?: string
}

export type Init = 'systemd' | 'launchd'

/** `suffix` tells apart the services of several homes. */
export function definitionFor(init: Init, userHome: string, env: Env, suffix: string): Definition {
  return init === 'systemd'
    ? systemd(env.XDG_CONFIG_HOME || join(userHome, '.config'), suffix)
    : launchd(userHome, suffix)
}

function systemd(configHome: string, suffix: string): Definition {
  const unit = `bullpen${suffix}.service`
  const systemctl = (...args: string[]) => ['systemctl', '--user', ...args]
  // A unit file expands % everywhere, and $ in a command's arguments.
  const plain = (text: string) => text.replaceAll('%', '%%')
  const quoted = (text: string) => `"${plain(text).replace(/["\\]/g, '\\$&')}"`
  const argument = (text: string, index: number) => quoted(index === 0 ? text : text.replaceAll('$', '$$$$'))
  return {
    file: join(configHome, 'systemd', 'user', unit),
    text: ({ command, directory, env, log }) => `[Unit]
Description=Bullpen hub

[Service]
ExecStart=${command.map(argument).join(' ')}
WorkingDirectory=${plain(directory)}
${Object.entries(env)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join('\n')}
StandardError=append:${plain(log)}
Restart=on-failure
RestartSec=5
# The hub ends its agents itself. If they got the signal first, that would count as their crash.
KillMode=mixed

[Install]
WantedBy=default.target
`,
    start: [systemctl('daemon-reload'), systemctl('enable', unit), systemctl('restart', unit)],
    restart: systemctl('restart', unit),
    stop: systemctl('disable', '--now', unit),
    forget: [systemctl('daemon-reload')],
    status: `systemctl --user status ${unit}`,
    advice: 'To keep it running while you are logged out: loginctl enable-linger',
  }
}

function launchd(userHome: string, suffix: string): Definition {
  const label = `local.bullpen${suffix}`
  const file = join(userHome, 'Library', 'LaunchAgents', `${label}.plist`)
  const domain = `gui/${process.getuid?.()}`
  const string = (text: string) => `<string>${text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</string>`
  return {
    file,
    text: ({ command, directory, env, log }) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key><array>${command.map(string).join('')}</array>
  <key>WorkingDirectory</key>${string(directory)}
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(env)
  .map(([name, value]) => `    <key>${name}</key>${string(value)}`)
  .join('\n')}
  </dict>
  <key>StandardErrorPath</key>${string(log)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>
`,
    start: [
      ['launchctl', 'enable', `${domain}/${label}`],
      ['launchctl', 'bootstrap', domain, file],
    ],
    restart: ['launchctl', 'kickstart', `${domain}/${label}`],
    stop: ['launchctl', 'bootout', `${domain}/${label}`],
    forget: [],
    status: `launchctl print ${domain}/${label}`,
  }
}
