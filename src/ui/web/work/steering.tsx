import { MessagesSquare, Play, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { conversationHref } from '../links.ts'
import { ConfirmButton } from '../parts/confirm.tsx'
import { FormButton, TextField } from '../parts/dialog.tsx'

// The controls that runs and milestones have in common.

export function ThreadButton({ threadId, children }: { threadId: string; children: ReactNode }) {
  return (
    <a className="button" href={conversationHref(threadId)}>
      <MessagesSquare />
      {children}
    </a>
  )
}

interface ResumeProps {
  title: string
  /** The one number, besides the budget, that can be changed on the way. */
  limit: { label: string; hint?: string; value: number }
  budget: string | null
  resume(limit: number, budget: string | undefined): Promise<unknown>
}

export function ResumeButton({ title, limit: { value, ...limit }, budget, resume }: ResumeProps) {
  return (
    <FormButton
      button={{ label: 'Resume', icon: Play, tone: 'yes' }}
      title={title}
      verb="Resume"
      submit={(field) => resume(Number(field('limit')), field('budget'))}
    >
      <div className="pair">
        <TextField {...limit} name="limit" type="number" min={1} required defaultValue={value} />
        <TextField label="Budget" hint="optional" name="budget" defaultValue={budget ?? ''} />
      </div>
    </FormButton>
  )
}

interface EndProps {
  verb: string
  what: string
  /** What becomes of its work. */
  note: string
  end(): Promise<unknown>
}

export function EndButton({ verb, what, note, end }: EndProps) {
  return (
    <ConfirmButton
      button={{ label: verb, icon: X, tone: 'no' }}
      title={`${verb} ${what}?`}
      verb={`${verb} it`}
      act={end}
    >
      <p>It cannot be resumed afterwards. {note}</p>
    </ConfirmButton>
  )
}
