import which from 'which'
import type { SandboxDirectory } from './directory.ts'

// Node cannot make system calls of its choosing. Perl can, and it comes with git.

export interface PerlProgram {
  /** Arrays that the text reads, by name. */
  lists: Record<string, string[]>
  text: string
  /** Where to look for Perl, if the system has none. A version manager's may not run. */
  path: string
}

export function perlOn(path: string): string | null {
  return which.sync('perl', { path: `/usr/bin:${path}`, nothrow: true })
}

/**
 * Writes a program for Linux that runs its arguments after `text`, and gives its path. Start it with PERL_BADLANG=0,
 * or Perl complains of a missing locale.
 */
export function writePerl(
  directory: SandboxDirectory,
  name: string,
  { lists, text, path }: PerlProgram,
): string | undefined {
  const perl = process.platform === 'linux' && perlOn(path)
  if (!perl) return undefined
  const quoted = (word: string) => `'${word.replace(/['\\]/g, '\\$&')}'`
  const data = Object.entries(lists).map(([list, words]) => `my @${list} = (${words.map(quoted).join(', ')});\n`)
  // With these options it ignores PERL5OPT and PERL5LIB.
  return directory.write(name, `#!${perl} -tX\n${data.join('')}${text}${RUN_ARGUMENTS}`, 0o700)
}

const RUN_ARGUMENTS = String.raw`delete $ENV{PERL_BADLANG};
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n";
`
