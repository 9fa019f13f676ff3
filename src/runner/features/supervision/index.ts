import { wantedName } from '../../../protocol/core/project-names.ts'
import type { RunnerFeature } from '../../core/feature.ts'
import { accountOf } from '../spend/account.ts'
import { Interventions } from './interventions.ts'
import { supervise } from './supervise.ts'

export const supervision: RunnerFeature = {
  /** Tells the hub how the project supervises the session, and what its spend counts against. */
  async beforeLaunch({ hub, spec, project }, launch) {
    await hub('supervision.enrol', {
      project: { name: wantedName(project), root: project.root },
      account: accountOf(spec.harness, launch),
      mode: project.settings.supervision,
    })
  },
  watchedSession(agent) {
    const interventions = new Interventions(agent)
    return [interventions, supervise(agent, interventions)]
  },
}
