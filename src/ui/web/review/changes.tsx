import { GitPullRequest } from 'lucide-react'
import { inert } from '../../../lib/text.ts'
import type { Change } from '../../../protocol/features/changes/change.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import { checksInShort } from '../../../protocol/features/changes/wording.ts'
import { ageOf, allChanges, CHANGE_TONES, stateInShort } from '../../model/work/changes.ts'
import { useQuery } from '../hooks.ts'
import { href } from '../links.ts'
import { Status, Tag } from '../parts/marks.tsx'
import { Page, Section } from '../parts/page.tsx'
import { Awaited, Empty } from '../parts/states.tsx'

export function ChangesView() {
  return (
    <Page title="Changes">
      <Awaited query={useQuery(allChanges, undefined)}>
        {(changes) => {
          const [ended, open] = [
            changes.filter(({ state }) => isFinished(state)),
            changes.filter(({ state }) => !isFinished(state)),
          ]
          return (
            <>
              {open.length > 0 ? (
                <ul className="items">{open.map(entry)}</ul>
              ) : (
                <Empty icon={GitPullRequest} title="No change is under way">
                  <p>
                    A run makes one, and so does each issue of a milestone and each agent with a worktree of its own.
                  </p>
                </Empty>
              )}
              {ended.length > 0 && (
                <Section title="Ended">
                  <ul className="items">{ended.map(entry)}</ul>
                </Section>
              )}
            </>
          )
        }}
      </Awaited>
    </Page>
  )
}

export function ChangeStatus({ change }: { change: Change }) {
  return <Status tone={CHANGE_TONES[change.state]}>{stateInShort(change)}</Status>
}

function entry(change: Change) {
  const { id, title, author, base, checks, createdAt } = change
  return (
    <li key={id}>
      <a className="stack item" href={href('changes', id)}>
        <span className="row">
          <b className="clipped">{inert(title)}</b>
          <span className="pushed">
            <ChangeStatus change={change} />
          </span>
        </span>
        <span className="row faint">
          <span className="clipped">
            {inert([id, author, base && `for ${base}`, `${ageOf(createdAt)} old`].filter(Boolean).join(' · '))}
          </span>
          <span className="pushed">
            <Tag tone={checks?.failed ? 'bad' : checks?.passed ? 'good' : 'plain'}>checks: {checksInShort(change)}</Tag>
          </span>
        </span>
      </a>
    </li>
  )
}
