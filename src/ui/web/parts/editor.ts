import { Store } from '../../model/store.ts'

/** Each registers a URL scheme of its name. */
export const EDITORS = ['vscode', 'cursor', 'zed', 'idea'] as const
type Editor = (typeof EDITORS)[number]

const KEY = 'bullpen.editor'

export const editor = new Store<Editor>(EDITORS.find((one) => one === localStorage.getItem(KEY)) ?? 'vscode')

export function chooseEditor(chosen: Editor): void {
  localStorage.setItem(KEY, chosen)
  editor.update(() => chosen)
}

export function editorUrl(chosen: Editor, path: string): string {
  const encoded = path.split('/').map(encodeURIComponent).join('/')
  return chosen === 'idea' ? `idea://open?file=${encoded}` : `${chosen}://file${encoded}`
}
