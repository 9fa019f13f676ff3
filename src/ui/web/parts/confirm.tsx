import { type ReactNode, useRef, useState } from 'react'
import { useAction } from './action.ts'
import { Button, type ButtonProps } from './buttons.tsx'
import { Dialog } from './dialog.tsx'
import { useSeen } from './seen.ts'
import { Failure } from './states.tsx'

interface ConfirmProps {
  /** The question, such as "Cancel the run?" */
  title: string
  verb: string
  act(): Promise<unknown>
  /** What will happen. */
  children: ReactNode
}

/** Asks before what cannot be undone. The focus starts on Close, and the answer takes no click until it has been seen. */
export function ConfirmDialog({ title, verb, act, children, onClose }: ConfirmProps & { onClose(): void }) {
  const [error, setError] = useState<string>()
  const { busy, run } = useAction(setError)
  const answers = useRef<HTMLDivElement>(null)
  const isReady = useSeen(answers, title) && !busy
  return (
    <Dialog title={title} onClose={onClose}>
      {children}
      <div ref={answers} className="row pushed">
        <Button label="Go back" tone="quiet" onClick={onClose} />
        <Button
          label={verb}
          tone="no"
          aria-disabled={!isReady}
          aria-busy={busy}
          onClick={() => run(() => act().then(onClose))}
        />
      </div>
      {error && <Failure error={error} />}
    </Dialog>
  )
}

export function ConfirmButton({ button, ...question }: ConfirmProps & { button: ButtonProps }) {
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {isOpen && <ConfirmDialog {...question} onClose={() => setOpen(false)} />}
    </>
  )
}
