import { useEffect, useReducer } from 'react'
import type { Colour } from './colours.ts'
import { GRAMMARS, type Language, languageOf } from './languages.ts'

const loaded = new Map<Language, Colour>()

/** A way to colour a language, once its grammar has come. `name` is the language's, an extension or a path. */
export function useColours(name: string | undefined): Colour | undefined {
  const language = languageOf(name)
  const colour = language && loaded.get(language)
  const [, redraw] = useReducer((times: number) => times + 1, 0)
  useEffect(() => {
    // Without its grammar, code is still readable.
    if (language && !colour) load(language).then(redraw, () => undefined)
  }, [language, colour])
  return colour
}

async function load(language: Language): Promise<void> {
  const [{ colourWith }, grammar] = await Promise.all([import('./colours.ts'), GRAMMARS[language]()])
  if (!loaded.has(language)) loaded.set(language, colourWith(grammar.default))
}
