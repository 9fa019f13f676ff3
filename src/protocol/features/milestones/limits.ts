export const MOST_ISSUES = 200
/** It leaves room in a request for warnings and settings. */
export const ISSUES_BYTES = 800_000
