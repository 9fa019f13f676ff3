import { expect } from 'vitest'

/** Expects a call to fail with this code, and with these words in its message or hint. */
export async function refused(call: Promise<unknown>, code: string, words = '') {
  const error = await call.then(
    (result) => ({ code: 'no error', message: JSON.stringify(result) }),
    (thrown) => thrown,
  )
  const said = `${error.message} ${error.hint}`
  expect(error.code, said).toBe(code)
  expect(said).toContain(words)
}
