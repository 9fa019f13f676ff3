import type { Page } from 'playwright-core'

/** Milliseconds from the change of address to the frame that shows the element, by the page's own clock. */
export function firstFrame(page: Page, address: string, selector: string): Promise<number> {
  return page.evaluate(`new Promise((resolve) => {
    const startMs = performance.now()
    const observer = new MutationObserver(() => {
      if (!document.querySelector(${JSON.stringify(selector)})) return
      observer.disconnect()
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - startMs)))
    })
    observer.observe(document.body, { childList: true, subtree: true })
    location.assign(${JSON.stringify(address)})
  })`)
}
