import { createRoot } from 'react-dom/client'
import { Entrance } from './shell/entrance.tsx'
import { applyTheme } from './shell/theme.ts'
import { visit } from './shell/visit.ts'

applyTheme()
const root = document.getElementById('root')
if (root) createRoot(root).render(<Entrance visit={visit()} />)
