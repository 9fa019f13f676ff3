import { count } from '../../lib/text.ts'
import type { ChatService } from '../../protocol/features/bridges/index.ts'
import { ensureHub } from '../hub/background.ts'
import { askSecret, textOrStdin } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'

const SLACK_MANIFEST = {
  display_information: { name: 'Bullpen' },
  features: {
    bot_user: { display_name: 'bullpen' },
    app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
  },
  oauth_config: {
    scopes: {
      bot: [
        ...['channels:history', 'channels:read', 'groups:history', 'groups:read', 'im:history', 'users:read'],
        ...['chat:write', 'chat:write.customize', 'files:read', 'files:write'],
      ],
    },
  },
  settings: {
    socket_mode_enabled: true,
    interactivity: { is_enabled: true },
    event_subscriptions: { bot_events: ['message.channels', 'message.groups', 'message.im'] },
  },
}

const GUIDES: Record<ChatService, { steps: string[]; tokens: string[]; next: string }> = {
  slack: {
    steps: [
      `Open this link, which makes the app from a ready manifest:\n   https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(SLACK_MANIFEST))}`,
      'Under Install App, install it and copy the bot token.',
      'Under Basic Information, make an app-level token with the scope connections:write.',
    ],
    tokens: ['The bot token (xoxb-):', 'The app-level token (xapp-):'],
    next: "/invite the bot there, and run: bullpen bridge link slack '#team' '#its-name'",
  },
  telegram: {
    steps: [
      'Send /newbot to @BotFather, and copy the token.',
      'For groups, also send it /setprivacy and choose Disable.',
    ],
    tokens: ['The bot token:'],
    next: "add the bot to a group, say /id there, and run: bullpen bridge link telegram '#team' -- ID",
  },
}

/** Tokens are asked for, or read from stdin one on each line. Other users of the machine can read a command line. */
export async function addBridge(shell: Shell, service: ChatService, apiUrl: string | undefined): Promise<void> {
  const { steps, tokens, next } = GUIDES[service]
  const given: string[] = []
  if (process.stdin.isTTY) {
    shell.note(steps.map((step, index) => `${index + 1}. ${step}`).join('\n'))
    for (const question of tokens) given.push(await askSecret(question))
  } else given.push(...(await textOrStdin('-')).split(/\s+/).filter(Boolean))
  const [token, appToken] = given.toSorted((a, b) => Number(a.startsWith('xapp-')) - Number(b.startsWith('xapp-')))
  if (!token || given.length !== tokens.length)
    throw new UsageError(
      `${service} needs ${count(tokens.length, 'token')}, and got ${given.length}.`,
      'Run it in a terminal to be shown the steps.',
    )

  await ensureHub(shell)
  const bridge = await shell.during(
    `Asking ${service}`,
    shell.call('bridges.add', { service, token, appToken, apiUrl }),
  )
  const lines = [
    `Connected as ${bridge.bot}. Nothing is mirrored yet.`,
    `To be asked there: bullpen bridge link ${service}`,
    `To mirror a channel, ${next}`,
  ]
  shell.result(bridge, () => lines.join('\n'))
}
