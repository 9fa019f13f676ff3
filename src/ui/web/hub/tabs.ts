/**
 * A browser allows six connections to a host, and each tab's event stream holds one. So only the tabs in view stream,
 * and one more that keeps watch for notifications. The rest catch up, with no gap, when they are looked at.
 */
const changes = new EventTarget()
let onWatch = !('locks' in navigator)

void navigator.locks?.request('bullpen-watch', () => {
  onWatch = true
  changes.dispatchEvent(new Event('change'))
  // The lock is held until the tab closes.
  return new Promise(() => {})
})
document.addEventListener('visibilitychange', () => changes.dispatchEvent(new Event('change')))

/** Waits until this tab may stream, and aborts the stream once it no longer may. */
export function turnToStream({ signal, abort }: { signal: AbortSignal; abort(): void }): Promise<void> {
  return new Promise((resolve) => {
    let streaming = false
    const look = () => {
      const mayStream = onWatch || !document.hidden
      if (mayStream || signal.aborted) resolve()
      else if (streaming) abort()
      streaming ||= mayStream
    }
    changes.addEventListener('change', look, { signal })
    signal.addEventListener('abort', look)
    look()
  })
}
