import type { ComponentProps, KeyboardEvent } from 'react'

export interface TextAreaProps extends ComponentProps<'textarea'> {
  /** As in the composer: Enter submits the form, and Shift+Enter starts a line. */
  enterSends?: boolean
}

/** A phone's keyboard has no Shift+Enter. */
const isTouch = () => matchMedia('(pointer: coarse)').matches

/** Text of several lines, in a field that grows with it. Ctrl+Enter submits its form. */
export function TextArea({ enterSends = false, className = '', onKeyDown, ...rest }: TextAreaProps) {
  function pressed(event: KeyboardEvent<HTMLTextAreaElement>) {
    onKeyDown?.(event)
    const { key, shiftKey, altKey, ctrlKey, metaKey, nativeEvent, currentTarget } = event
    if (key !== 'Enter' || shiftKey || altKey || nativeEvent.isComposing || event.defaultPrevented) return
    if (!(ctrlKey || metaKey || (enterSends && !isTouch()))) return
    event.preventDefault()
    if (!event.repeat) currentTarget.form?.requestSubmit()
  }
  return <textarea rows={2} {...rest} className={`input lines ${className}`} onKeyDown={pressed} />
}
