import { X } from 'lucide-react'
import { type InputHTMLAttributes, type ReactNode, useLayoutEffect, useRef, useState } from 'react'
import { useAction } from './action.ts'
import { Button, type ButtonProps, IconButton } from './buttons.tsx'
import { Failure } from './states.tsx'

interface ModalProps {
  title: string
  onClose(): void
  children: ReactNode
}

/** The browser's own modal, which holds the focus, closes on Esc and gives the focus back. */
export function Modal({ title, className, onClose, children }: ModalProps & { className: string }) {
  const ref = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const dialog = ref.current
    dialog?.showModal()
    dialog?.querySelector<HTMLElement>('input, textarea')?.focus()
    return () => dialog?.close()
  }, [])
  return (
    <dialog
      ref={ref}
      className={className}
      aria-label={title}
      onClose={onClose}
      onPointerDown={({ target }) => target === ref.current && onClose()}
    >
      {children}
    </dialog>
  )
}

export function Dialog({ title, onClose, children }: ModalProps) {
  return (
    <Modal title={title} className="dialog" onClose={onClose}>
      <div className="stack">
        <div className="row">
          <h2>{title}</h2>
          <IconButton icon={X} label="Close" className="pushed" onClick={onClose} />
        </div>
        {children}
      </div>
    </Modal>
  )
}

/** Gives what was entered under a name, or undefined if it was left empty. */
export type Entered = (name: string) => string | undefined

interface FormProps extends ModalProps {
  verb: string
  submit(field: Entered): Promise<unknown>
}

/** A form that closes when the hub has taken it, and otherwise stays as it was, with the reason. */
export function FormDialog({ verb, submit, children, ...modal }: FormProps) {
  const [error, setError] = useState<string>()
  const { busy, run } = useAction(setError)
  const send = (form: HTMLFormElement) => {
    const data = new FormData(form)
    setError(undefined)
    return run(() => submit((name) => String(data.get(name) ?? '').trim() || undefined).then(modal.onClose))
  }
  return (
    <Dialog {...modal}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault()
          if (!busy) void send(event.currentTarget)
        }}
      >
        {children}
        {error && <Failure error={error} />}
        <Button label={verb} type="submit" className="pushed" tone="yes" aria-busy={busy} />
      </form>
    </Dialog>
  )
}

interface FormButtonProps extends Omit<FormProps, 'onClose'> {
  button: ButtonProps
}

export function FormButton({ button, ...form }: FormButtonProps) {
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {isOpen && <FormDialog {...form} onClose={() => setOpen(false)} />}
    </>
  )
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children
    <label className="field">
      <span>
        {label} <span className="faint">{hint}</span>
      </span>
      {children}
    </label>
  )
}

interface TextFieldProps extends InputHTMLAttributes<HTMLElement> {
  label: string
  hint?: string
  /** For text of several lines. */
  rows?: number
}

export function TextField({ label, hint, ...input }: TextFieldProps) {
  return (
    <Field label={label} hint={hint}>
      {input.rows ? <textarea className="input" {...input} /> : <input className="input" {...input} />}
    </Field>
  )
}
