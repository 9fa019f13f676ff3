import type { Ui } from './ui.ts'

export async function attachFile(ui: Ui, opening: Promise<File>): Promise<void> {
  const { address } = ui.chat
  const file = await opening
  ui.say(`Uploading ${file.name}…`, 'busy')
  await ui.team.attach(address, [file])
  ui.say(`${file.name} goes with your next message. Esc takes it off.`)
}
