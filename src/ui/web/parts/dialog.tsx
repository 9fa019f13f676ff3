import { X } from 'lucide-react'
import { type InputHTMLAttributes, type ReactNode, useEffectEvent, useLayoutEffect, useRef, useState } from 'react'
import { tryJson } from '../../../lib/json.ts'
import { useAction } from './action.ts'
import { Button, type ButtonProps, IconButton } from './buttons.tsx'
import { inWordsOfTheForm } from './form-errors.ts'
import { useKept } from './kept.ts'
import { Failure } from './states.tsx'
import { TextArea } from './text-area.tsx'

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
    dialog?.querySelector<HTMLElement>('input, textarea, select')?.focus()
    return () => dialog?.close()
  }, [])
  return (
    <dialog
      ref={ref}
      className={className}
      aria-label={title}
      onClose={({ target }) => target === ref.current && onClose()}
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

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement

const controlsOf = (form: HTMLFormElement | null) => [...(form?.querySelectorAll<Control>('[name]') ?? [])]
const isBox = (control: Control): control is HTMLInputElement => control.type === 'checkbox'

/** A form that closes when the hub has taken it, and otherwise stays, with the reason. What was entered outlasts it. */
export function FormDialog({ verb, submit, children, ...modal }: FormProps) {
  const ref = useRef<HTMLFormElement>(null)
  const [kept, keep] = useKept(modal.title)
  const [error, setError] = useState<string>()
  const { busy, run } = useAction((text) => setError(inWordsOfTheForm(text, controlsOf(ref.current))))

  const restore = useEffectEvent(() => {
    const values = (tryJson(kept) ?? {}) as Record<string, string | boolean | undefined>
    for (const control of controlsOf(ref.current).filter(({ name }) => values[name] !== undefined)) {
      if (isBox(control)) control.checked = Boolean(values[control.name])
      else control.value = String(values[control.name])
    }
  })
  useLayoutEffect(() => restore(), [])
  const remember = ({ target }: { target: EventTarget }) => {
    const control = target as Control
    if (control.name)
      keep(
        JSON.stringify({ ...(tryJson(kept) ?? {}), [control.name]: isBox(control) ? control.checked : control.value }),
      )
  }

  const send = (form: HTMLFormElement) => {
    const data = new FormData(form)
    setError(undefined)
    return run(async () => {
      if ((await submit((name) => String(data.get(name) ?? '').trim() || undefined)) === STAYS_OPEN) return
      keep('')
      modal.onClose()
    })
  }
  return (
    <Dialog {...modal}>
      <form
        ref={ref}
        className="stack"
        onChange={remember}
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

/** What `submit` gives when the form has a further step. */
export const STAYS_OPEN = Symbol('stays open')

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
      {input.rows ? <TextArea {...input} /> : <input className="input" {...input} />}
    </Field>
  )
}
