import { createContext, use, useEffect, useEffectEvent, useMemo, useSyncExternalStore } from 'react'
import type { Loaded, Query } from '../model/live.ts'
import type { LiveTeam } from '../model/live-team.ts'
import { isOwner, type TeamState } from '../model/state.ts'
import type { Readable } from '../model/store.ts'

export const TeamContext = createContext<LiveTeam | undefined>(undefined)

export function useTeam(): LiveTeam {
  const team = use(TeamContext)
  if (!team) throw new Error('There is no team around this component.')
  return team
}

export function useReadable<T>({ subscribe, snapshot }: Readable<T>): T {
  return useSyncExternalStore(subscribe, snapshot)
}

export function useTeamState(): TeamState {
  return useReadable(useTeam())
}

/** A part of the state, for components that are too many to draw at every change. `pick` must not make new objects. */
export function usePart<T>(pick: (state: TeamState) => T): T {
  const team = useTeam()
  return useSyncExternalStore(team.subscribe, () => pick(team.snapshot()))
}

export function useIsOwner(): boolean {
  return usePart(isOwner)
}

export type Watched<T> = Loaded<T> & { refresh(): void }

/** Keeps `make(argument)` current while the component is on screen. */
export function useQuery<A, T>(make: (argument: A) => Query<T>, argument: A): Watched<T> {
  const team = useTeam()
  const live = useMemo(() => team.watch(make(argument)), [team, make, argument])
  return { ...useReadable(live), refresh: live.refresh }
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
