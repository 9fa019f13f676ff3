import { useState } from 'react'
import { MODIFIER } from '../keys.ts'
import { useAction } from './action.ts'
import type { ButtonProps } from './buttons.tsx'
import { Button } from './buttons.tsx'
import { inWordsOfTheForm } from './form-errors.ts'
import { useKept } from './kept.ts'
import { useSecretCheck } from './secret-check.tsx'
import { Failure } from './states.tsx'
import { TextArea } from './text-area.tsx'

interface Props {
  /** What the text is for, by which it is kept until it has been sent. */
  purpose: string
  label: string
  verb: string
  tone?: ButtonProps['tone']
  /** The text to start from. */
  initial?: string
  send(text: string): Promise<unknown>
  /** It has been sent, or put away. */
  onDone(): void
}

/** A few lines of a person's own words, in place. Enter starts a line, and Ctrl+Enter sends. */
export function WordsForm({ purpose, label, verb, tone = 'yes', initial = '', send, onDone }: Props) {
  const [kept, keep] = useKept(purpose)
  const [isTouched, setTouched] = useState(false)
  const text = kept || (isTouched ? '' : initial)
  const [error, setError] = useState<string>()
  const { busy, run } = useAction((failure) => setError(inWordsOfTheForm(failure, [])))
  const secrets = useSecretCheck()
  const submit = () =>
    run(async () => {
      await send(text)
      keep('')
      onDone()
    })

  return (
    <>
      <form
        className="stack words"
        onSubmit={(event) => {
          event.preventDefault()
          if (!busy && text.trim() !== '') secrets.check(text, submit)
        }}
      >
        <TextArea
          autoFocus
          required
          aria-label={label}
          placeholder={label}
          value={text}
          onChange={({ target }) => {
            setTouched(true)
            keep(target.value)
          }}
          onKeyDown={({ key }) => key === 'Escape' && onDone()}
        />
        {error && <Failure error={error} />}
        <div className="row">
          <Button label={verb} type="submit" tone={tone} aria-busy={busy} />
          <Button label="Cancel" tone="quiet" onClick={onDone} />
          <span className="faint spare">{MODIFIER} Enter</span>
        </div>
      </form>
      {secrets.dialog}
    </>
  )
}
