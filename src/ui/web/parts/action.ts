import { useState } from 'react'
import { explain } from '../../../protocol/core/errors.ts'
import { toast } from './toasts.tsx'

/** Runs what a control does, says so while it lasts, and shows a failure. */
export function useAction(onFailure = (text: string) => toast(text, 'bad')) {
  const [busy, setBusy] = useState(false)
  async function run(work: () => Promise<unknown>): Promise<void> {
    setBusy(true)
    try {
      await work()
    } catch (error) {
      onFailure(explain(error))
    } finally {
      setBusy(false)
    }
  }
  return { busy, run }
}
