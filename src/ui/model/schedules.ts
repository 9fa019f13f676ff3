import type { Schedule } from '../../protocol/features/schedules/index.ts'
import { describeSchedule } from '../../protocol/features/schedules/wording.ts'
import { on, type Query } from './live.ts'
import type { Need } from './needs.ts'

export const allSchedules = (): Query<Schedule[]> => ({
  staleOn: on('schedule.'),
  load: (client, _, signal) => client.call('schedules.list', {}, signal),
})

export function proposalNeed(schedule: Schedule): Need {
  const { id, by, createdAt } = schedule
  return {
    ...{ id, kind: 'approval', from: by, title: 'has proposed a schedule', at: createdAt },
    detail: describeSchedule(schedule),
    effect: 'It will act in your name, each time, until you remove it.',
    answers: [
      { key: 'y', label: 'Turn it on', tone: 'yes', give: (client) => client.call('schedules.set', { id, on: true }) },
      { key: 'n', label: 'Refuse', tone: 'no', give: (client) => client.call('schedules.remove', { id }) },
    ],
  }
}
