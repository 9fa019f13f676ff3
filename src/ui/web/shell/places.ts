import { Bot, ChartColumn, Inbox, type LucideIcon, Scale, Search, SquareKanban, Target } from 'lucide-react'
import type { Route } from '../route.ts'

interface Place {
  title: string
  icon: LucideIcon
  route: Route
  /** What goes there after `g`. */
  key: string
}

export const PLACES: readonly Place[] = [
  { title: 'Needs you', icon: Inbox, route: { view: 'needs' }, key: 'n' },
  { title: 'Agents', icon: Bot, route: { view: 'agents' }, key: 'a' },
  { title: 'Runs', icon: Target, route: { view: 'runs' }, key: 'r' },
  { title: 'Board', icon: SquareKanban, route: { view: 'board' }, key: 'b' },
  { title: 'Decisions', icon: Scale, route: { view: 'decisions' }, key: 'd' },
  { title: 'Spend', icon: ChartColumn, route: { view: 'spend' }, key: 's' },
  { title: 'Search', icon: Search, route: { view: 'search' }, key: 'f' },
]
