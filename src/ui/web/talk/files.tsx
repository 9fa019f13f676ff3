import { Download, X } from 'lucide-react'
import { useCallback, useState } from 'react'
import { download } from '../../../client/attachments.ts'
import type { Client } from '../../../client/client.ts'
import { formatBytes, inert } from '../../../lib/text.ts'
import type { Attachment } from '../../../protocol/core/records.ts'
import { useTeam } from '../hooks.ts'
import { useBlobUrl } from '../parts/blob-url.ts'
import { ActionButton, IconButton } from '../parts/buttons.tsx'
import { Modal } from '../parts/dialog.tsx'

const THUMBNAIL = { width: 420, height: 280 }

/** A blob has the page's origin, so only what the hub has found to be a picture gets a type that a browser shows. */
async function blobOf(client: Client, { id, picture }: Attachment): Promise<Blob> {
  const parts: BlobPart[] = []
  for await (const part of download(client, id)) parts.push(part)
  return new Blob(parts, { type: picture?.type ?? 'application/octet-stream' })
}

export function Files({ files }: { files: Attachment[] }) {
  return (
    <div className="row wraps files">
      {files.map((file) => (file.picture ? <Picture key={file.id} file={file} /> : <File key={file.id} file={file} />))}
    </div>
  )
}

function Picture({ file }: { file: Attachment }) {
  const { client } = useTeam()
  const { url, error } = useBlobUrl(useCallback(() => blobOf(client, file), [client, file]))
  const [isOpen, setOpen] = useState(false)
  const { width = 1, height = 1 } = file.picture ?? {}
  const scale = Math.min(1, THUMBNAIL.width / width, THUMBNAIL.height / height)
  if (error) return <File file={file} />
  return (
    <>
      <button type="button" className="thumbnail" onClick={() => setOpen(true)}>
        <img src={url} alt={inert(file.name)} width={Math.ceil(width * scale)} height={Math.ceil(height * scale)} />
      </button>
      {isOpen && (
        <Modal title={inert(file.name)} className="dialog lightbox" onClose={() => setOpen(false)}>
          <div className="row">
            <File file={file} />
            <IconButton icon={X} label="Close" className="pushed" onClick={() => setOpen(false)} />
          </div>
          <img src={url} alt={inert(file.name)} />
        </Modal>
      )}
    </>
  )
}

function File({ file }: { file: Attachment }) {
  const { client } = useTeam()
  async function save() {
    const url = URL.createObjectURL(await blobOf(client, file))
    Object.assign(document.createElement('a'), { href: url, download: file.name }).click()
    setTimeout(() => URL.revokeObjectURL(url), 60_000)
  }
  return (
    <ActionButton label={inert(file.name)} icon={Download} act={save}>
      <span className="faint">{formatBytes(file.bytes)}</span>
    </ActionButton>
  )
}
