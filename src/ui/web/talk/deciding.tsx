import { Lock, LockOpen, Split } from 'lucide-react'
import { clip, inert } from '../../../lib/text.ts'
import type { Message, Thread } from '../../../protocol/core/records.ts'
import { mayReopen } from '../../model/rights.ts'
import { usePart, useTeam } from '../hooks.ts'
import { conversationHref } from '../links.ts'
import { ActionButton } from '../parts/buttons.tsx'
import { type Entered, FormButton, FormDialog, TextField } from '../parts/dialog.tsx'
import { Callout } from '../parts/marks.tsx'

export function DecideDialog({ message, onClose }: { message: Message; onClose(): void }) {
  const { client } = useTeam()
  const decide = (field: Entered) =>
    client.call('threads.decide', {
      message: message.id,
      title: field('title'),
      tags: field('tags')?.match(/[^\s,]+/g) ?? undefined,
    })
  return (
    <FormDialog title="Make it the decision" verb="Decide" submit={decide} onClose={onClose}>
      <Callout tone="plain" text={clip(message.text, 400)} />
      <div className="pair">
        <TextField label="Title" hint="optional" name="title" autoComplete="off" />
        <TextField label="Tags" hint="optional" name="tags" />
      </div>
      <p className="faint">Its thread is locked for good. To change the decision later, split the thread.</p>
    </FormDialog>
  )
}

/** In place of the composer, in a thread that takes no posts. */
export function Locked({ thread: { id, state, summary, supersededBy } }: { thread: Thread }) {
  const team = useTeam()
  const { client } = team
  const draft = usePart(({ drafts }) => drafts[id])
  const followUp = usePart(({ threads }) =>
    threads.find((one) => one.state === 'open' && (one.supersedes === id || one.splitFrom === id)),
  )
  const isReopenable = usePart((known) => mayReopen(known, id))
  async function split(field: Entered) {
    const { threadId } = await client.call('threads.split', { thread: id, text: field('text') ?? '' })
    team.takeDraft(id)
    if (threadId) location.assign(conversationHref(threadId))
  }

  return (
    <div className="row wraps locked">
      <Lock />
      <p>{state === 'closed' ? `Closed: ${inert(summary ?? '')}` : 'This thread is decided, and locked.'}</p>
      {state === 'closed' && isReopenable && (
        <ActionButton label="Reopen" icon={LockOpen} act={() => client.call('threads.reopen', { id })} />
      )}
      {followUp && !supersededBy && (
        <a className="button" href={conversationHref(followUp.id)}>
          Open the follow-up
        </a>
      )}
      {supersededBy && (
        <a className="button" href={conversationHref(supersededBy)}>
          See what superseded it
        </a>
      )}
      {state === 'decided' && !supersededBy && (
        <FormButton
          button={{ label: 'Split', icon: Split }}
          title="Split the thread"
          verb="Open a follow-up"
          submit={split}
        >
          <TextField
            label="What has changed?"
            hint="the decision stands until the follow-up is decided"
            name="text"
            rows={3}
            required
            defaultValue={draft}
          />
        </FormButton>
      )}
      {draft && (
        <div className="unsent">
          <TextField
            label="Your draft, which was not sent"
            rows={2}
            value={draft}
            onChange={({ target }) => team.setDraft(id, (target as HTMLTextAreaElement).value)}
          />
        </div>
      )}
    </div>
  )
}
