import { toast } from './toasts.tsx'

export async function copy(text: string, what: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text)
    toast(`Copied ${what}.`)
  } catch {
    toast('The browser does not let this page use the clipboard.', 'bad')
  }
}
