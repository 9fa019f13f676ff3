export const THEMES = ['system', 'light', 'dark'] as const
export type Theme = (typeof THEMES)[number]

const KEY = 'bullpen.theme'

export function storedTheme(): Theme {
  return THEMES.find((theme) => theme === localStorage.getItem(KEY)) ?? 'system'
}

export function applyTheme(theme = storedTheme()): void {
  document.documentElement.dataset.theme = theme
  localStorage.setItem(KEY, theme)
}
