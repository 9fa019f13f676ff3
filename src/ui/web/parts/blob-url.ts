import { useEffect, useState } from 'react'
import { explain } from '../../../protocol/core/errors.ts'

/** A blob's address, for as long as the component is on screen. `load` must keep its identity. */
export function useBlobUrl(load: () => Promise<Blob>): { url?: string; error?: string } {
  const [loaded, setLoaded] = useState<{ url?: string; error?: string }>({})
  useEffect(() => {
    let url: string | undefined
    let isWanted = true
    load().then(
      (blob) => {
        url = isWanted ? URL.createObjectURL(blob) : undefined
        if (url) setLoaded({ url })
      },
      (error: unknown) => isWanted && setLoaded({ error: explain(error) }),
    )
    return () => {
      isWanted = false
      if (url) URL.revokeObjectURL(url)
    }
  }, [load])
  return loaded
}
