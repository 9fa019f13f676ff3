import {
  Bot,
  ChartColumn,
  GitPullRequest,
  History,
  Inbox,
  type LucideIcon,
  Scale,
  Search,
  SquareKanban,
  Target,
} from 'lucide-react'
import { href } from '../links.ts'

interface Place {
  title: string
  icon: LucideIcon
  link: string
  /** What goes there after `g`. */
  key: string
}

export const PLACES: readonly Place[] = [
  { title: 'Needs you', icon: Inbox, link: href('needs'), key: 'n' },
  { title: 'Changes', icon: GitPullRequest, link: href('changes'), key: 'c' },
  { title: 'Agents', icon: Bot, link: href('agents'), key: 'a' },
  { title: 'Runs', icon: Target, link: href('runs'), key: 'r' },
  { title: 'Board', icon: SquareKanban, link: href('board'), key: 'b' },
  { title: 'Decisions', icon: Scale, link: href('decisions'), key: 'd' },
  { title: 'Spend', icon: ChartColumn, link: href('spend'), key: 's' },
  { title: 'Recap', icon: History, link: href('recap'), key: 'w' },
  { title: 'Search', icon: Search, link: href('search'), key: 'f' },
]
