import { useState } from 'react'
import type { Task } from '../../../protocol/features/tasks/task.ts'
import { type Column, columnsOf, entangled } from '../../model/work/board.ts'
import { Button } from '../parts/buttons.tsx'
import { Status } from '../parts/marks.tsx'
import { Section } from '../parts/page.tsx'
import { Graph } from './graph.tsx'
import { TaskCard, TaskDialog } from './task.tsx'

const CARDS_AT_ONCE = 12
/** Laying out more would hold the page up, and nobody could read the result. */
const GRAPH_TASKS = 150

/** Tasks by stage, and under that how they depend on each other. */
export function Tasks({ tasks }: { tasks: Task[] }) {
  const graphed = entangled(tasks)
  const [openId, open] = useState<string>()
  const opened = tasks.find(({ id }) => id === openId)
  const nodes = graphed.slice(-GRAPH_TASKS).map((task) => ({
    id: task.id,
    after: task.needs.map((id) => ({ id, pending: task.blockedBy.includes(id) })),
    content: <TaskCard task={task} withStage open={open} />,
  }))
  const note = graphed.length > GRAPH_TASKS ? `The newest ${GRAPH_TASKS} tasks.` : 'A dashed arrow still blocks.'
  return (
    <>
      <Section title="Tasks">
        <div className="columns">
          {columnsOf(tasks).map((column) => (
            <Cards key={column.stage} {...column} open={open} />
          ))}
        </div>
      </Section>
      {nodes.length > 0 && (
        <Section title="Dependencies" note={note}>
          <Graph label="Task graph" nodes={nodes} />
        </Section>
      )}
      {opened && <TaskDialog task={opened} onClose={() => open(undefined)} />}
    </>
  )
}

function Cards({ stage, tone, tasks, open }: Column & { open(id: string): void }) {
  const [shown, setShown] = useState(CARDS_AT_ONCE)
  return (
    <section className="stack cards" aria-label={stage}>
      <h3 className="row">
        <Status tone={tone}>{stage}</Status>
        <span className="faint pushed">{tasks.length}</span>
      </h3>
      {tasks.slice(0, shown).map((task) => (
        <TaskCard key={task.id} task={task} withStage={false} open={open} />
      ))}
      {tasks.length > shown && <Button label="Show more" tone="quiet" onClick={() => setShown(shown * 4)} />}
    </section>
  )
}
