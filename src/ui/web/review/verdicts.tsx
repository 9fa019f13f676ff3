import { GitMerge, MessageSquareText, Trash2 } from 'lucide-react'
import { count } from '../../../lib/text.ts'
import type { Change } from '../../../protocol/features/changes/change.ts'
import type { Verdict } from '../../../protocol/features/changes/details.ts'
import { isMoving } from '../../../protocol/features/changes/states.ts'
import { maySendBack } from '../../../protocol/features/comments/wording.ts'
import { landShown, sentInShort } from '../../model/work/changes.ts'
import { useIsOwner, useTeam } from '../hooks.ts'
import { SeenButton } from '../parts/buttons.tsx'
import { ConfirmButton } from '../parts/confirm.tsx'
import type { Entered } from '../parts/dialog.tsx'
import { Field, FormButton, TextField } from '../parts/dialog.tsx'
import { toast } from '../parts/toasts.tsx'

interface Props {
  change: Change
  /** Of the patch on the page. Undefined while there is none, or the change has moved on from it. */
  patchId: string | undefined
  drafts: number
}

const VERDICTS: Record<Verdict, string> = {
  'request-changes': 'Request changes: it goes back to its author',
  comment: 'Comment: its author answers, and changes nothing',
  approve: 'Approve: this lands nothing by itself',
}

export function Verdicts({ change, patchId, drafts }: Props) {
  const { client } = useTeam()
  const isOwner = useIsOwner()
  const { id, base, state } = change

  async function review(field: Entered) {
    const verdict = field('verdict') as Verdict
    if (verdict === 'approve' && !patchId)
      throw new Error('It has changed since it was loaded. Look at what is new first.')
    toast(sentInShort(await client.call('comments.send', { ref: id, verdict, text: field('text'), patchId })))
  }
  const verdicts = Object.entries(VERDICTS).filter(
    ([verdict]) => verdict !== 'request-changes' || maySendBack(change, isOwner),
  )
  return (
    <div className="row pushed">
      <FormButton
        button={{ label: drafts > 0 ? `Review (${drafts})` : 'Review', icon: MessageSquareText, className: 'steady' }}
        title={`Review of ${id}`}
        verb="Send the review"
        submit={review}
      >
        <TextField
          label="Summary"
          hint={drafts > 0 ? `goes with your ${count(drafts, 'comment')}` : undefined}
          name="text"
          rows={4}
        />
        <Field label="Verdict">
          <select className="input" name="verdict">
            {verdicts.map(([verdict, words]) => (
              <option key={verdict} value={verdict}>
                {words}
              </option>
            ))}
          </select>
        </Field>
      </FormButton>
      {isOwner && (
        <>
          <ConfirmButton
            button={{ label: 'Drop', icon: Trash2, tone: 'no' }}
            title={`Drop ${id}?`}
            verb="Drop it"
            act={async () => toast((await client.call('changes.drop', { ref: id })).detail)}
          >
            <p>It will not land. Its work is saved to a ref.</p>
          </ConfirmButton>
          <SeenButton
            about={`${patchId} ${state}`}
            label="Land"
            title={`Check it on top of ${base}, and put it there`}
            icon={GitMerge}
            tone="yes"
            aria-disabled={!patchId || isMoving(state)}
            act={async () => toast(await landShown(client, id, patchId as string))}
          />
        </>
      )}
    </div>
  )
}
