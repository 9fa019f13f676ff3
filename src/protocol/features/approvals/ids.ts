/** No look-alikes, and no vowels, so that an id seldom reads as a word. It starts with a letter, unlike an option. */
export const ID_LETTERS = 'bcdfghjkmnpqrsvwxz'
export const ID_CHARACTERS = `${ID_LETTERS}23456789`
export const ID_SHAPE = new RegExp(`^[${ID_LETTERS}][${ID_CHARACTERS}]{3,8}$`, 'i')

/** The ids in a text that holds nothing else, as in "bc4f, xk2z and p9dd". */
export function onlyIds(text: string): string[] {
  const words = text.split(/[\s,;.]+/).filter((word) => word !== '' && word !== 'and')
  return words.every((word) => ID_SHAPE.test(word)) ? [...new Set(words.map((word) => word.toLowerCase()))] : []
}
