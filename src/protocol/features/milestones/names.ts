import { projectNames } from '../../core/project-names.ts'
import type { MilestoneSetup } from './milestone.ts'

export function milestoneNames({
  project,
  repo,
  dispatcher,
  lead,
}: Pick<MilestoneSetup, 'project' | 'repo' | 'dispatcher' | 'lead'>) {
  const isOwnRepo = !dispatcher.multiRepo && repo?.toLowerCase() === dispatcher.repo?.toLowerCase()
  const names = projectNames(project, isOwnRepo ? null : repo)
  return { ...names, lead: lead ?? names.lead, service: `${project}-milestone` }
}

export type MilestoneNames = ReturnType<typeof milestoneNames>
