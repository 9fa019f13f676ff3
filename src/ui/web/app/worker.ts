// The service worker. It shows pushes and opens what they are about. It caches nothing and holds no credential.
import type { Pushed } from '../../../protocol/features/browsers/browser.ts'

interface Lasting {
  waitUntil(work: Promise<unknown>): void
}

/** TypeScript's types for a worker cannot be loaded beside those of the page. */
declare const self: {
  registration: ServiceWorkerRegistration
  clients: {
    matchAll(options: object): Promise<{ focus(): Promise<unknown>; postMessage(link: string): void }[]>
    openWindow(url: string): Promise<unknown>
  }
  skipWaiting(): Promise<void>
  addEventListener(type: 'install', listener: () => void): void
  addEventListener(type: 'push', listener: (event: Lasting & { data: { json(): Pushed } }) => void): void
  addEventListener(type: 'notificationclick', listener: (event: Lasting & { notification: Notification }) => void): void
}

async function show({ show: one, open }: Pushed): Promise<void> {
  for (const shown of await self.registration.getNotifications()) if (!open.includes(shown.tag)) shown.close()
  if (one)
    await self.registration.showNotification(one.title, {
      body: one.body,
      tag: one.id,
      data: one.link,
      icon: '/app-icon.png',
    })
}

async function goTo(link: string): Promise<void> {
  const [page] = await self.clients.matchAll({ type: 'window', includeUncontrolled: true })
  page?.postMessage(link)
  await (page ? page.focus() : self.clients.openWindow(`/${link}`))
}

self.addEventListener('install', () => void self.skipWaiting())
self.addEventListener('push', (event) => event.waitUntil(show(event.data.json())))
self.addEventListener('notificationclick', (event) => {
  event.notification.close()
  event.waitUntil(goTo(String(event.notification.data)))
})
