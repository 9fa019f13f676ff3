const INVALID = /^Invalid input for [\w.]+\. (.*)\.$/s

const REWORDINGS: [RegExp, string][] = [
  [/^Too big: expected string to have <=(\d+) characters$/, 'can have at most $1 characters'],
  [/^Too big: expected array to have <=(\d+) items$/, 'can have at most $1 entries'],
  [/^Too big: expected \w+ to be <=?(.*)$/, 'must be at most $1'],
  [/^Too small: expected (string|array) .*$/, 'must not be empty'],
  [/^Too small: expected \w+ to be >=(.*)$/, 'must be at least $1'],
  [/^Too small: expected \w+ to be >(.*)$/, 'must be more than $1'],
  [/^Invalid input: expected int.*$/, 'must be a whole number'],
  [/^Invalid input: expected number.*$/, 'must be a number'],
  [/^Invalid .*$/, 'is not valid'],
]

/** The hub names an operation and its fields. A person knows them by the labels in the form. */
export function inWordsOfTheForm(
  error: string,
  controls: { name: string; labels: NodeListOf<HTMLLabelElement> | null }[],
): string {
  const faults = INVALID.exec(error)?.[1]?.split('; ')
  if (!faults) return error
  const sentences = faults.map((fault) => {
    const [, path = '', problem = fault] = /^([\w.]+): (.*)$/s.exec(fault) ?? []
    const control = controls.find(({ name }) => path.split('.').includes(name))
    const label = control?.labels?.[0]?.firstElementChild?.firstChild?.textContent?.trim()
    const [pattern, words = problem] = REWORDINGS.find(([one]) => one.test(problem)) ?? []
    return `${label ?? 'It'} ${pattern ? problem.replace(pattern, words) : problem}.`
  })
  return sentences.join(' ')
}
