import { Plus, SquareKanban } from 'lucide-react'
import { useState } from 'react'
import { allTasks } from '../../model/work/board.ts'
import { useQuery } from '../hooks.ts'
import { Page } from '../parts/page.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { Milestones } from './milestones.tsx'
import { NewTaskDialog } from './task.tsx'
import { Tasks } from './tasks.tsx'

export function BoardView() {
  const [adding, setAdding] = useState(false)
  const add = (
    <button type="button" className="button" data-tone="yes" onClick={() => setAdding(true)}>
      <Plus />
      New task
    </button>
  )
  return (
    <Page title="Board" actions={add} wide>
      <Milestones />
      <Awaited query={useQuery(allTasks, undefined)}>
        {(tasks) =>
          tasks.length > 0 ? (
            <Tasks tasks={tasks} />
          ) : (
            <Empty icon={SquareKanban} title="No tasks yet">
              <p>A task has one owner, who is woken when what it needs is done. Agents and milestones add their own.</p>
            </Empty>
          )
        }
      </Awaited>
      {adding && <NewTaskDialog onClose={() => setAdding(false)} />}
    </Page>
  )
}
