import { ChevronRight } from 'lucide-react'
import { count, inert } from '../../../lib/text.ts'
import { verdictOf } from '../../../protocol/features/runs/check-wording.ts'
import type { Changes } from '../../../protocol/features/runs/evidence.ts'
import type { Run } from '../../../protocol/features/runs/run.ts'
import { type CheckRow, checksOf } from '../../model/work/runs.ts'
import { Callout, Status } from '../parts/marks.tsx'
import { Section } from '../parts/page.tsx'
import { Code } from '../text/markdown.tsx'

export function Checks({ run }: { run: Run }) {
  const rows = checksOf(run)
  const { tree, concerns = [], unstable = [] } = run.evidence ?? {}
  const warnings = [...concerns.map(({ text }) => text), ...unstable.map((path) => `The checks keep changing ${path}.`)]
  const note =
    rows.length === 0 ? 'There are none, so nothing can verify this run.' : tree && `on tree ${tree.slice(0, 10)}`
  return (
    <Section title="Checks" note={note}>
      {rows.length > 0 && <div className="items">{rows.map(check)}</div>}
      {[...new Set(warnings)].map((text) => (
        <Callout key={text} tone="needs" text={text} />
      ))}
    </Section>
  )
}

function check({ command, before, latest }: CheckRow) {
  const shown = latest ?? before
  return (
    <details key={command} className="check">
      <summary className="row wraps">
        <ChevronRight />
        <code className="clipped">{inert(command)}</code>
        <span className="faint pushed">{before && `${verdictOf(before)} at the start`}</span>
        {latest ? (
          <Status tone={latest.exitCode === 0 ? 'good' : 'bad'}>
            {verdictOf(latest)} in {(latest.durationMs / 1000).toFixed(1)} s
          </Status>
        ) : (
          <Status tone="plain">not run on the work yet</Status>
        )}
      </summary>
      <Code text={shown?.output || '(no output)'} />
    </details>
  )
}

export function ChangedFiles({ changes: { files, total, added, removed } }: { changes: Changes }) {
  const unlisted = total > files.length ? `; the first ${files.length} are listed` : ''
  return (
    <Section title="Changes" note={`${count(total, 'file')}, +${added} −${removed}${unlisted}`}>
      {files.length > 0 && (
        <ul className="items changes">
          {files.map(({ path, from, kind, ...lines }) => (
            <li key={path} className="row">
              <code className="clipped">{inert(from ? `${from} → ${path}` : path)}</code>
              <span className="faint">{kind !== 'modified' && kind}</span>
              <ins className="pushed">+{lines.added}</ins>
              <del>−{lines.removed}</del>
            </li>
          ))}
        </ul>
      )}
    </Section>
  )
}
