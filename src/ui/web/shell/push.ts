import { useEffect } from 'react'
import type { Client } from '../../../client/client.ts'
import { WORKER_PATH } from '../../../protocol/features/browsers/browser.ts'
import { usePart, useTeam } from '../hooks.ts'

declare const trustedTypes:
  | { createPolicy(name: string, rules: object): { createScriptURL(url: string): string } }
  | undefined

/** Made at once, since the page's content policy lets that name be taken only once. */
const policy =
  typeof trustedTypes === 'undefined'
    ? undefined
    : trustedTypes.createPolicy('worker', { createScriptURL: () => WORKER_PATH })

/** Without TLS the page has a new address at each start of the hub, and a push would lead nowhere. */
export const canPush = location.protocol === 'https:' && 'serviceWorker' in navigator && 'PushManager' in window

export async function startPushes(client: Client): Promise<void> {
  await navigator.serviceWorker.register(policy?.createScriptURL('') ?? WORKER_PATH)
  const { pushManager } = await navigator.serviceWorker.ready
  const { key } = await client.call('push.key', {})
  await tellHub(client, await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key }))
}

export async function stopPushes(client: Client): Promise<void> {
  const subscription = await subscribed()
  if (subscription)
    await Promise.all([
      subscription.unsubscribe(),
      client.call('push.unsubscribe', { endpoint: subscription.endpoint }),
    ])
}

async function subscribed(): Promise<PushSubscription | null | undefined> {
  return (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription()
}

async function tellHub(client: Client, subscription: PushSubscription): Promise<void> {
  const { p256dh = '', auth = '' } = subscription.toJSON().keys ?? {}
  await client.call('push.subscribe', { endpoint: subscription.endpoint, keys: { p256dh, auth } })
}

/** Follows a tap on a notification, renews the subscription for this sign-in, and closes what has been settled. */
export function usePushes(): void {
  const { client } = useTeam()
  const needs = usePart((state) => state.needs)
  useEffect(() => {
    if (!canPush) return
    navigator.serviceWorker.onmessage = ({ data }) => String(data).startsWith('#/') && location.assign(String(data))
    subscribed()
      .then((subscription) => subscription && tellHub(client, subscription))
      .catch(() => undefined)
  }, [client])
  useEffect(() => {
    if (!canPush) return
    void navigator.serviceWorker.getRegistration().then(async (registration) => {
      for (const shown of (await registration?.getNotifications()) ?? [])
        if (!needs.some(({ id }) => id === shown.tag)) shown.close()
    })
  }, [needs])
}
