/** Leaves room within the limit on names for the longest of the endings below. */
const PROJECT_CHARACTERS = 30

/** The members of a project's runs. `standing` is the worker that outlasts them. */
export function runNames(project: string) {
  const prefix = project.slice(0, PROJECT_CHARACTERS)
  return {
    service: `${prefix}-runs`,
    standing: `${prefix}-worker`,
    worker: (id: string) => `${prefix}-worker-${id}`,
    supervisor: (id: string) => `${prefix}-supervisor-${id}`,
    lane: (id: string, number: number) => `${prefix}-lane${number}-${id}`,
  }
}
