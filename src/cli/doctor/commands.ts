import type { Command } from 'commander'
import { commaSeparated } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'

export function addDoctorCommands(program: Command, shell: Shell): void {
  program
    .command('doctor')
    .description('check this machine, the home and the team, and say how to cure each fault')
    .option('--fix', 'apply the cures that cannot lose work')
    .option(
      '--live [harnesses]',
      'try each harness, or those named, on your own sign-in; this spends a little',
      commaSeparated,
    )
    .option('--yes', 'with --live, do not ask first')
    .action(async ({ fix = false, yes = false, live }: { fix?: boolean; yes?: boolean; live?: true | string[] }) => {
      if (live) return (await import('./live.ts')).doctorLive(shell, yes, live === true ? undefined : live)
      const { diagnose, hasErrors, showDiagnoses } = await import('./index.ts')
      const diagnoses = await shell.during('Checking', diagnose(shell, fix))
      shell.result(diagnoses, showDiagnoses)
      if (hasErrors(diagnoses)) process.exitCode = 1
    })

  program
    .command('info')
    .description('show versions, paths, and the settings with where each came from')
    .option('--all', 'include the settings that have their default')
    .action(async ({ all = false }) => {
      const { infoOf, showInfo } = await import('./info.ts')
      const info = await infoOf(shell)
      shell.warn(info.warnings)
      shell.result(info, () => showInfo(info, all))
    })
}
