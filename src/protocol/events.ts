import { z } from 'zod'
import { coreEvents } from './core/event.ts'
import { FEATURES } from './features.ts'

const featureEvents = FEATURES.flatMap((feature): FeatureEvent[] => ('events' in feature ? feature.events : []))
type FeatureEvent = Extract<(typeof FEATURES)[number], { events: unknown }>['events'][number]

export const HubEvent = z.discriminatedUnion('type', [...coreEvents, ...featureEvents])

export type HubEvent = z.infer<typeof HubEvent>

export const publicEvents = HubEvent.options.filter((event) => !event.meta()?.internal)

type WithoutStamp<E> = E extends unknown ? Omit<E, 'seq' | 'at'> : never

/** An event before the log has given it its place and time. */
export type NewEvent = WithoutStamp<HubEvent>
