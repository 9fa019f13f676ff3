import { type LucideIcon, MessagesSquare, Play, X } from 'lucide-react'
import { type ComponentProps, type ReactNode, useState } from 'react'
import { conversationHref } from '../links.ts'
import { ActionButton } from '../parts/buttons.tsx'
import { Field, FormDialog } from '../parts/dialog.tsx'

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
    <Asking
      button={{ label: 'Resume', icon: Play, tone: 'yes' }}
      title={title}
      verb="Resume"
      submit={(field) => resume(Number(field('limit')), field('budget'))}
    >
      <div className="pair">
        <Field {...limit}>
          <input className="input" name="limit" type="number" min={1} required defaultValue={value} />
        </Field>
        <Field label="Budget" hint="optional">
          <input className="input" name="budget" defaultValue={budget ?? ''} />
        </Field>
      </div>
    </Asking>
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
    <Asking button={{ label: verb, icon: X, tone: 'no' }} title={`${verb} ${what}?`} verb={`${verb} it`} submit={end}>
      <p>It cannot be resumed afterwards. {note}</p>
    </Asking>
  )
}

interface AskingProps extends Omit<ComponentProps<typeof FormDialog>, 'onClose'> {
  button: { label: string; icon: LucideIcon; tone: 'yes' | 'no' }
}

function Asking({ button: { label, ...look }, ...form }: AskingProps) {
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <ActionButton {...look} act={async () => setOpen(true)}>
        {label}
      </ActionButton>
      {isOpen && <FormDialog {...form} onClose={() => setOpen(false)} />}
    </>
  )
}
