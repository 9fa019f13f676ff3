import { createContext, use, useEffect, useEffectEvent, useMemo, useState, useSyncExternalStore } from 'react'
import { explain } from '../../protocol/core/errors.ts'
import type { Loaded, Query } from '../model/live.ts'
import type { Room } from '../model/room.ts'
import { isOwner, type RoomState } from '../model/state.ts'
import type { Readable } from '../model/store.ts'
import { toast } from './parts/toasts.tsx'

export const RoomContext = createContext<Room | undefined>(undefined)

export function useRoom(): Room {
  const room = use(RoomContext)
  if (!room) throw new Error('There is no room around this component.')
  return room
}

export function useReadable<T>({ subscribe, snapshot }: Readable<T>): T {
  return useSyncExternalStore(subscribe, snapshot)
}

export function useRoomState(): RoomState {
  return useReadable(useRoom())
}

/** A part of the state, for components that are too many to draw at every change. `pick` must not make new objects. */
export function usePart<T>(pick: (state: RoomState) => T): T {
  const room = useRoom()
  return useSyncExternalStore(room.subscribe, () => pick(room.snapshot()))
}

export function useIsOwner(): boolean {
  return usePart(isOwner)
}

export type Watched<T> = Loaded<T> & { refresh(): void }

/** Keeps `make(argument)` current while the component is on screen. */
export function useQuery<A, T>(make: (argument: A) => Query<T>, argument: A): Watched<T> {
  const room = useRoom()
  const live = useMemo(() => room.watch(make(argument)), [room, make, argument])
  return { ...useReadable(live), refresh: live.refresh }
}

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

export function useDocumentEvent<K extends keyof DocumentEventMap>(
  type: K,
  listener: (event: DocumentEventMap[K]) => void,
  { capture = false } = {},
): void {
  const latest = useEffectEvent(listener)
  useEffect(() => {
    const relay = (event: DocumentEventMap[K]) => latest(event)
    document.addEventListener(type, relay, capture)
    return () => document.removeEventListener(type, relay, capture)
  }, [type, capture])
}
