import { randomBytes } from 'node:crypto'
import { createInterface, type Interface } from 'node:readline'
import { shellWord } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { Approval } from '../../protocol/features/approvals/approval.ts'
import { JUDGEMENT_ANSWERS } from '../../protocol/features/approvals/wording.ts'
import type { HubAddress } from '../../server/hub-address.ts'
import { MAIN } from '../shell/installation.ts'
import type { Shell } from '../shell/shell.ts'
import { signInLink } from '../web/web.ts'

/** The ways in to the demo's own hub. */
export async function invitation(team: Shell, { url, ircPort }: Pick<HubAddress, 'url' | 'ircPort'>): Promise<string> {
  const { me } = await team.call('hub.info', {})
  const link = await signInLink(team)
  const password = randomBytes(6).toString('hex')
  await team.call('members.password', { name: me.name, password })
  return [
    'You can watch, talk to the agents and give the approvals here, or in any of these:',
    `  Terminal UI  BULLPEN_HOME=${[team.home.root, process.execPath, MAIN].map(shellWord).join(' ')}`,
    `  Web UI       ${link.url}`,
    `  IRC          ${new URL(url).hostname}, port ${ircPort}, no TLS, as ${me.name}, with the server password ${password}`,
  ].join('\n')
}

/** The person at the demo's terminal. What they type answers the open approval, or is said to the team. */
export class Audience {
  #channel: string | undefined
  readonly #team: Shell
  readonly #lines: Interface
  #open: Approval | undefined
  #leave: (() => void) | undefined

  constructor(team: Shell, onEnd: () => void) {
    this.#team = team
    this.#lines = createInterface({ input: process.stdin, terminal: false })
    this.#lines.on('line', (line) => this.#hear(line.trim()).catch((error: unknown) => team.note(explain(error))))
    this.#lines.on('close', onEnd)
  }

  /** In an issue's channel a message needs no name, so the latest of those is where they talk. */
  follow(channel: string): void {
    if (!this.#channel || channel.includes('-issue-')) this.#channel = channel
  }

  ask(approval: Approval): void {
    this.#open = approval
    const { yes, no } = JUDGEMENT_ANSWERS[approval.judgement ?? 'help']
    this.#team.say(`\n>>> Press Enter to ${yes}, or type "n WORDS" to ${no}.`)
    this.#team.say(`>>> Other text goes to ${this.#channel}, and @NAME in it wakes that agent.`)
  }

  settle({ id }: Approval): void {
    if (this.#open?.id === id) this.#open = undefined
  }

  /** Keeps the hub up for as long as they want to look round. */
  linger(): Promise<void> {
    this.#team.say('\n>>> Press Enter to end the demo and remove its directory.')
    return new Promise((resolve) => {
      this.#leave = resolve
    })
  }

  close(): void {
    this.#lines.close()
  }

  async #hear(line: string): Promise<void> {
    const allow = /^(y(es)?)?$/i.test(line)
    const refusal = /^no?(?:\s+(.*))?$/i.exec(line)
    if (this.#open && (allow || refusal)) {
      await this.#team.call('approvals.answer', { id: this.#open.id, allow, reason: refusal?.[1] })
    } else if (line !== '') {
      await this.#team.call('messages.send', { to: this.#channel ?? '#team', text: line })
    } else this.#leave?.()
  }
}
