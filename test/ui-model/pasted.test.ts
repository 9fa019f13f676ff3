import { expect, test } from 'vitest'
import { parseMarkdown } from '../../src/ui/model/markdown.ts'
import { readReview, reviewFile } from '../../src/ui/model/work/review-file.ts'

const wordsOf = (part) => part.text ?? part.children.map(wordsOf).join('')
const shown = (text: string) => parseMarkdown(text).map(wordsOf).join('\n')

test.each([
  '/app/__init__.py and __main__',
  String.raw`C:\Users\sam\.venv\lib\_base.py on \\server\share\*`,
  'src/**/*.ts and lib/**/*.js',
  'def f(*args, **kwargs): return a*b*c',
  'cp ~/a ~/b',
  '_private_ and snake_case_name',
  'if x:\n    return 1\n  odd',
  '    indented from the start\n      and more',
  'Results\n-------',
  'Traceback (most recent call last):\n  File "/app/__init__.py", line 3, in <module>\n    x = a * b * c\n        ~~^~~\n- TypeError: no',
  'Error: boom\n    at Object.<anonymous> (/app/_a_.js:1:7)\n    at Module._compile (node:internal/modules/cjs/loader:1:14)',
])('pasted text reads exactly: %s', (text) => {
  expect(shown(text)).toBe(text)
})

test('emphasis that was meant still shows', () => {
  const [{ children }] = parseMarkdown('**Done**: it is *really* fixed, _as you asked_ (~~not~~).')
  expect(children.map(({ type }) => type).filter((type) => type !== 'text')).toEqual(['strong', 'em', 'em', 'del'])
})

const PATCH = 'diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n@@ -4,3 +4,3 @@\n one\n-two\n+zwei\n three\n'
const WRITTEN = reviewFile('ch1 A title', PATCH)
  .replace('request-changes\n\n', 'request-changes\nNearly.\n')
  .replace('> -two\n', '> -two\nKeep this.\n')
  .replace('> +zwei\n', '> +zwei\n\nIn English:\n> as the guide says\n\n')

test.each([
  ['as it was written', WRITTEN],
  ['with a byte order mark and CRLF', `\uFEFF${WRITTEN.replaceAll('\n', '\r\n')}`],
  [
    'with trailing spaces, and lines of the diff deleted',
    WRITTEN.replace('>  one\n', '').replace('> -two', '> -two  '),
  ],
])('a review in an editor is read %s', (_, file) => {
  expect(readReview(file, PATCH)).toEqual({
    verdict: 'request-changes',
    text: 'Nearly.',
    comments: [
      { place: { path: 'a.js', side: 'old', line: 5 }, text: 'Keep this.' },
      { place: { path: 'a.js', side: 'new', line: 5 }, text: 'In English:\n> as the guide says' },
    ],
  })
})

test('a verdict that is none is named', () => {
  expect(() => readReview(WRITTEN.replace('verdict: request-changes', 'verdict: lgtm'), PATCH)).toThrow('has "lgtm"')
})
