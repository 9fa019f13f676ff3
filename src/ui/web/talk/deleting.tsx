import { useRef, useState } from 'react'
import { clip } from '../../../lib/text.ts'
import type { Message } from '../../../protocol/core/records.ts'
import { useTeam } from '../hooks.ts'
import { ConfirmDialog } from '../parts/confirm.tsx'
import { Dialog } from '../parts/dialog.tsx'
import { Hinted } from '../parts/hinted.tsx'
import { Callout } from '../parts/marks.tsx'

/** Asks first, and afterwards says where copies remain. */
export function DeleteDialog({ message, onClose }: { message: Message; onClose(): void }) {
  const { client } = useTeam()
  const remains = useRef<string[]>(undefined)
  const [isDone, setDone] = useState(false)
  const erase = async () => {
    remains.current = (await client.call('messages.delete', { id: message.id })).remains
  }
  if (isDone) {
    return (
      <Dialog title="The message is erased" onClose={onClose}>
        {remains.current?.map((line) => (
          <Hinted key={line} text={line} />
        ))}
      </Dialog>
    )
  }
  return (
    <ConfirmDialog
      title="Erase the message?"
      verb="Erase it"
      act={erase}
      onClose={() => (remains.current ? setDone(true) : onClose())}
    >
      <Callout tone="plain" text={clip(message.text, 400)} />
      <p>Its words and files leave the record for good.</p>
    </ConfirmDialog>
  )
}
