import { Plus, SquareKanban } from 'lucide-react'
import { useState } from 'react'
import { allTasks } from '../../model/work/board.ts'
import { useIsOwner, useQuery } from '../hooks.ts'
import { Button } from '../parts/buttons.tsx'
import { Page } from '../parts/page.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { Milestones } from './milestones.tsx'
import { NewMilestone } from './new-milestone.tsx'
import { NewTaskDialog } from './task.tsx'
import { Tasks } from './tasks.tsx'

export function BoardView() {
  const [adding, setAdding] = useState(false)
  const add = (
    <>
      {useIsOwner() && <NewMilestone />}
      <Button label="New task" icon={Plus} tone="yes" onClick={() => setAdding(true)} />
    </>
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
