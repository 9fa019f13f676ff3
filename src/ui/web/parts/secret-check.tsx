import { useState } from 'react'
import { secretWarning } from '../../../protocol/core/secrets.ts'
import { ConfirmDialog } from './confirm.tsx'

/** Asks a person who is about to put a secret on the record. Draw `dialog`, and call `check` in place of sending. */
export function useSecretCheck() {
  const [asked, setAsked] = useState<{ warning: string; send(): unknown }>()
  const dialog = asked && (
    <ConfirmDialog
      title="Send a secret?"
      verb="Send it all the same"
      act={async () => void asked.send()}
      onClose={() => setAsked(undefined)}
    >
      <p>{asked.warning}</p>
    </ConfirmDialog>
  )
  function check(text: string, send: () => unknown): void {
    const warning = secretWarning(text)
    if (warning) setAsked({ warning, send })
    else send()
  }
  return { dialog, check }
}
