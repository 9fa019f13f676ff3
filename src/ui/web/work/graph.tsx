import { Graph as Dagre, layout } from '@dagrejs/dagre'
import { type ReactNode, useMemo } from 'react'
import { Scrolling } from '../parts/page.tsx'

export interface GraphNode {
  id: string
  /** The nodes that lead to this one. A `pending` arrow is dashed. */
  after: { id: string; pending: boolean }[]
  content: ReactNode
}

interface Point {
  x: number
  y: number
}

const NODE = { width: 200, height: 74 }
const ARROW_PX = 6

/** Nodes from left to right, in the order of their arrows. They are ordinary elements, so they can take the focus. */
export function Graph({ label, nodes }: { label: string; nodes: GraphNode[] }) {
  const shape = JSON.stringify(nodes.map(({ id, after }) => [id, after.map((one) => one.id)]))
  const placed = useMemo(() => arrange(JSON.parse(shape)), [shape])
  const { width = 0, height = 0 } = placed.graph()
  return (
    <Scrolling className="graph" label={label}>
      <div style={{ width, height }}>
        <svg width={width} height={height} aria-hidden>
          {nodes.flatMap(({ id, after }) =>
            after
              .filter((from) => placed.hasEdge(from.id, id))
              .map((from) => {
                const start = placed.node(from.id)
                const end = placed.node(id)
                const tip = { x: end.x - NODE.width / 2 - 2, y: end.y }
                // An arrow that skips a column is led round the nodes in it.
                const around: Point[] = placed.edge(from.id, id).points.slice(1, -1)
                const points = [{ x: start.x + NODE.width / 2, y: start.y }, ...(around.length > 1 ? around : []), tip]
                return (
                  <g key={`${from.id} ${id}`} data-pending={from.pending}>
                    <path d={curve(points)} />
                    <path className="tip" d={`M${tip.x} ${tip.y}l${-ARROW_PX} -3.5v7z`} />
                  </g>
                )
              }),
          )}
        </svg>
        {nodes.map(({ id, content }) => {
          const { x, y } = placed.node(id)
          return (
            <div key={id} className="node" style={{ ...NODE, left: x - NODE.width / 2, top: y - NODE.height / 2 }}>
              {content}
            </div>
          )
        })}
      </div>
    </Scrolling>
  )
}

function arrange(shape: [id: string, after: string[]][]) {
  const graph = new Dagre().setGraph({ rankdir: 'LR', nodesep: 14, ranksep: 48, marginx: 4, marginy: 4 })
  for (const [id] of shape) graph.setNode(id, { ...NODE })
  for (const [id, after] of shape) for (const from of after) if (graph.hasNode(from)) graph.setEdge(from, id, {})
  layout(graph)
  return graph
}

/** A line that passes each point level. */
function curve(points: Point[]): string {
  const parts = points.map(({ x, y }, index) => {
    const last = points[index - 1]
    if (!last) return `M${x} ${y}`
    const middle = (last.x + x) / 2
    return `C${middle} ${last.y} ${middle} ${y} ${x} ${y}`
  })
  return parts.join('')
}
