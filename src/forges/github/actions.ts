import { stripVTControlCharacters } from 'node:util'
import { z } from 'zod'
import { clip } from '../../lib/text.ts'
import type { Check } from '../../protocol/features/forges/forge.ts'
import { unlessDeclined } from '../hosted/failures.ts'
import type { GitHubApi, Where } from './api.ts'

const MOST_ANNOTATIONS = 20
const LOG_LINES = 80
const LINE_CHARACTERS = 400

const maybe = z.string().nullish()
const Annotation = z.object({ path: z.string(), start_line: z.int(), annotation_level: maybe, message: maybe })
const Run = z.object({
  id: z.number(),
  name: maybe,
  workflow_id: z.number(),
  event: z.string(),
  status: maybe,
  conclusion: maybe,
  html_url: z.string(),
})
const Job = z.object({ id: z.number(), name: z.string(), status: z.string(), conclusion: maybe, html_url: maybe })
const Statuses = z.object({
  statuses: z.array(z.object({ context: z.string(), state: z.string(), target_url: maybe, description: maybe })),
})

const STALLED: Record<string, string> = {
  cancelled: 'was cancelled',
  action_required: 'waits for a maintainer to let it run',
  stale: 'is stale',
}

/** One that nobody let finish says nothing of the work, so it is no failure. */
export function standingOfRun(status: string, conclusion: string | null | undefined): Pick<Check, 'state' | 'stalled'> {
  const outcome = (conclusion ?? status).toLowerCase()
  if (STALLED[outcome]) return { state: 'pending', stalled: STALLED[outcome] }
  if (status.toLowerCase() !== 'completed') return { state: 'pending' }
  return { state: ['success', 'neutral', 'skipped'].includes(outcome) ? 'passed' : 'failed' }
}

export function stateOfStatus(state: string): Check['state'] {
  return /^success$/i.test(state) ? 'passed' : /^(pending|expected)$/i.test(state) ? 'pending' : 'failed'
}

/** A fine-grained token can have no right to check runs. It can read the jobs of Actions, and commit statuses. */
export async function jobsAndStatuses(api: GitHubApi, where: Where, sha: string): Promise<Check[]> {
  const runs = await api.all('GET /repos/{owner}/{repo}/actions/runs', { ...where, head_sha: sha }, Run)
  const latest = new Map(runs.toSorted((a, b) => a.id - b.id).map((run) => [`${run.workflow_id} ${run.event}`, run]))
  const checks: Check[] = []
  for (const run of latest.values()) {
    const jobs = await api.all(
      'GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs',
      { ...where, run_id: run.id },
      Job,
    )
    for (const { id, name, status, conclusion, html_url } of jobs)
      checks.push({ name, id: `${id}`, ...standingOfRun(status, conclusion), url: html_url ?? null, output: null })
    // A job shows only once those that it needs are over.
    if (jobs.length === 0 || run.status !== 'completed')
      checks.push({
        name: run.name ?? 'Actions',
        ...standingOfRun(run.status ?? '', run.conclusion),
        url: run.html_url,
        output: null,
      })
  }
  const { statuses } = await api.rest(
    'GET /repos/{owner}/{repo}/commits/{ref}/status',
    { ...where, ref: sha, per_page: 100 },
    Statuses,
  )
  return [
    ...checks,
    ...statuses.map((one) => ({
      name: one.context,
      state: stateOfStatus(one.state),
      url: one.target_url ?? null,
      output: one.description ?? null,
    })),
  ]
}

/** A worker has no token, so it is given the end of the failing step's log and then the annotations. */
export async function withFailure(api: GitHubApi, where: Where, check: Check): Promise<Check> {
  if (!check.id) return check
  // Another app's check has no log here, and a log expires.
  const log = await failingPart(api.lines(`/repos/${where.owner}/${where.repo}/actions/jobs/${check.id}/logs`)).catch(
    () => '',
  )
  const route = 'GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations'
  const annotations = await unlessDeclined(
    api.rest(route, { ...where, check_run_id: check.id, per_page: 100 }, z.array(Annotation)),
    403,
    404,
  )
  const placed = (annotations ?? [])
    .filter(({ annotation_level }) => annotation_level === 'failure')
    .slice(0, MOST_ANNOTATIONS)
    .map(({ path, start_line, message }) => clip(`${path}:${start_line}: ${message}`, LINE_CHARACTERS))
  return { ...check, output: [check.output, log, ...placed].filter(Boolean).join('\n') || null }
}

/** The last lines of the first step that failed. What follows it is only the job clearing up. */
export async function failingPart(log: AsyncIterable<string>): Promise<string> {
  const kept: string[] = []
  let hasFailed = false
  for await (const raw of log) {
    const line = stripVTControlCharacters(raw.replace(/^\ufeff?\d{4}-\S+Z ?/, ''))
    const beginsStep = /^(##\[group\]Run |Post job cleanup|Cleaning up orphan)/.test(line)
    if (beginsStep && hasFailed) break
    if (beginsStep) kept.length = 0
    hasFailed ||= line.startsWith('##[error]')
    if (line !== '##[endgroup]') kept.push(clip(line.replace(/^##\[group\]/, ''), LINE_CHARACTERS))
    if (kept.length > LOG_LINES) kept.shift()
  }
  return kept.join('\n')
}
