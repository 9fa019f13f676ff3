import { Ear, FoldVertical, Hand, type LucideIcon, MessageSquare, Pause, Play, Square } from 'lucide-react'
import type { Agent } from '../../../protocol/core/agent.ts'
import { describeContext } from '../../../protocol/core/context-wording.ts'
import { describeWhisper, isBusy } from '../../model/roster.ts'
import { useIsOwner, useTeam } from '../hooks.ts'
import { conversationHref } from '../links.ts'
import { ActionButton, SeenButton } from '../parts/buttons.tsx'
import { FormButton, TextField } from '../parts/dialog.tsx'
import { toast } from '../parts/toasts.tsx'

export function Controls({ agent }: { agent: Agent }) {
  const { name, status, paused } = agent
  const { client } = useTeam()
  const isUp = status !== 'stopped' && status !== 'failed' && status !== 'dormant'

  const control = (label: string, icon: LucideIcon, act: () => Promise<unknown>) => (
    <ActionButton label={label} icon={icon} className="steady" act={act} />
  )
  // A click that was meant for what it said a moment ago must not do the opposite.
  const toggle = (label: string, icon: LucideIcon, act: () => Promise<unknown>) => (
    <SeenButton about={name} label={label} icon={icon} className="steady" act={act} />
  )
  const compact = async () =>
    toast(describeContext('compact', await client.call('agents.context', { name, action: 'compact' })))
  async function whisper(text: string) {
    await client.call('supervision.whisper', { name, text })
    toast(describeWhisper(agent))
  }

  return (
    <div className="row wraps">
      <a className="button" href={conversationHref(`@${name}`)}>
        <MessageSquare />
        Message
      </a>
      {useIsOwner() && (
        <>
          <FormButton
            button={{ label: 'Whisper', icon: Ear }}
            title={`Whisper to ${name}`}
            verb="Whisper"
            submit={(field) => whisper(field('text') ?? '')}
          >
            <TextField
              label="Words"
              hint="heard in its running turn or its next, and by nobody else"
              name="text"
              rows={2}
              required
            />
          </FormButton>
          {paused
            ? toggle('Resume', Play, () => client.call('agents.resume', { name }))
            : toggle('Pause', Pause, () => client.call('agents.pause', { name }))}
          <ActionButton label="Compact" icon={FoldVertical} aria-disabled={!isUp} act={compact} />
          {isUp
            ? toggle('Stop', Square, () => client.call('agents.stop', { name }))
            : toggle('Start', Play, () => client.call('agents.spawn', { name }))}
          {/* It comes and goes with each turn, so anywhere but last it would move the others under the pointer. */}
          {isBusy(agent) && control('Interrupt', Hand, () => client.call('agents.interrupt', { name }))}
        </>
      )}
    </div>
  )
}
