import { X } from 'lucide-react'
import { useEffect, useRef } from 'react'
import { Store } from '../../model/store.ts'
import { useReadable } from '../hooks.ts'
import { Hinted } from './hinted.tsx'

interface Toast {
  text: string
  tone: 'plain' | 'bad'
}

const SHOWN_MS = { plain: 5000, bad: 15_000 }
const toasts = new Store<Toast[]>([])
const dismiss = (gone: Toast) => toasts.update((all) => all.filter((one) => one !== gone))

export function toast(text: string, tone: Toast['tone'] = 'plain'): void {
  const added = { text, tone }
  toasts.update((all) => [...all.filter((one) => one.text !== added.text).slice(-2), added])
  setTimeout(dismiss, SHOWN_MS[tone], added)
}

export function Toasts() {
  const shown = useReadable(toasts)
  const ref = useRef<HTMLDivElement>(null)
  // Of what is in the browser's top layer, the last to be shown is in front, and that may be a dialog.
  useEffect(() => {
    if (shown.length > 0 && document.querySelector('dialog[open]')) ref.current?.togglePopover(false)
    ref.current?.togglePopover(true)
  }, [shown])
  return (
    <div ref={ref} className="toasts" role="status" popover="manual">
      {shown.map((one) => (
        <div key={one.text} className="row toast" data-tone={one.tone}>
          <Hinted text={one.text} />
          <button type="button" className="icon-button" aria-label="Dismiss" onClick={() => dismiss(one)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  )
}

export async function copy(text: string, what: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text)
    toast(`Copied ${what}.`)
  } catch {
    toast('The browser does not let this page use the clipboard.', 'bad')
  }
}
