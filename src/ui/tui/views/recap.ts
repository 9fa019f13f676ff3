import type { Recap } from '../../model/recap.ts'
import { recapText } from '../../model/recap.ts'
import { span } from '../text/line.ts'
import { wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import { showText } from './page.ts'

export function showRecap(ui: Ui, recap: Recap): void {
  showText(ui, 'While you were away', recapText(recap), (text, width) => wrap([span(text)], width))
}
