import { shellWord } from '../../lib/text.ts'
import { execute } from '../exec/exec.ts'
import type { SandboxDirectory } from './directory.ts'
import { perlOn, writePerl } from './perl.ts'
import { isOutside } from './prelude.ts'

// With Landlock, a process inside a sandbox gives up reading whatever appears in some directories from then on. It needs
// no namespace, so it works in Claude Code's sandbox too.

export interface Holding {
  directories: string[]
  hidden: string[]
  /** Where to look for Perl. */
  path: string
}

/** What this Linux machine lacks for that, if anything. */
export async function missingForLandlock(path: string): Promise<'perl' | 'kernel' | undefined> {
  const perl = perlOn(path)
  if (!perl) return 'perl'
  const { stdout } = await execute(perl, ['-e', 'print syscall(444, 0, 0, 1)'], { env: {}, timeoutSeconds: 10 })
  return Number(stdout) >= 2 ? undefined : 'kernel'
}

/** Writes a program that runs its arguments under those rules, and gives its path. */
export function writeLandlock(
  directory: SandboxDirectory,
  name: string,
  { directories, hidden, path }: Holding,
): string | undefined {
  if (directories.length === 0) return undefined
  return writePerl(directory, name, { lists: { listed: directories, hidden }, text: RESTRICT, path })
}

/** Lines for a sandboxed bash or zsh to read first. They start its command again under that program. */
export function restartUnder(program: string, directory: SandboxDirectory): string {
  // Claude Code's command begins by closing descriptor 3, so that is opened again.
  return `if [ -n "\${BULLPEN_RESTARTED-}" ]; then unset BULLPEN_RESTARTED
elif [ -n "\${BASH_EXECUTION_STRING-}\${ZSH_EXECUTION_STRING-}" ] && ! ${isOutside(directory.path)}; then
  export BULLPEN_RESTARTED=1 PERL_BADLANG=0
  exec ${shellWord(program)} "\${ZSH_ARGZERO-$BASH}" -c "\${BASH_EXECUTION_STRING-$ZSH_EXECUTION_STRING}" 3</dev/null
fi
`
}

/**
 * A rule opens a file, or all that is under a directory. So the listed directories and those above them get none, and
 * their other entries get one each. Before its second version, in Linux 5.19, Landlock would also stop files being moved.
 */
const RESTRICT = String.raw`my ($CREATE_RULESET, $ADD_RULE, $RESTRICT_SELF) = (444, 445, 446);
my ($READ_FILE, $MOVE, $O_PATH, $EROFS) = (1 << 2, 1 << 13, 010000000, 30);

sub way_to { my ($path) = @_; $path eq '' ? ('') : ($path, way_to($path =~ s{/[^/]*$}{}r)) }
sub is_read_only { !rmdir("$_[0]/.bullpen-none") && $! == $EROFS }

my %hidden = map { $_ => 1 } @hidden;
my %split;
for my $directory (grep { -d && -r } @listed) {
  my @way = way_to($directory);
  # A command has to be able to read what it writes.
  @split{@way} = () unless grep { !is_read_only($_) } @way;
}

if (%split && syscall($CREATE_RULESET, 0, 0, 1) >= 2) {
  my $handled = pack 'Q', $READ_FILE | $MOVE;
  (my $rules = syscall($CREATE_RULESET, $handled, length $handled, 0)) >= 0 or die "Landlock failed: $!\n";
  for my $directory (keys %split) {
    opendir(my $entries, "$directory/") or next;
    for my $path (map { "$directory/$_" } grep { !/^\.\.?\z/ } readdir $entries) {
      next if exists $split{$path} || -l $path;
      # A new file's first name is the old one with .lock or .tmp.
      next if !-d _ && ($hidden{$path} || $hidden{$path =~ s{\.(lock|tmp[^/]*)\z}{}r});
      sysopen(my $entry, $path, $O_PATH) or next;
      my $rule = pack 'Ql', (-d $entry ? $READ_FILE | $MOVE : $READ_FILE), fileno $entry;
      syscall($ADD_RULE, $rules, 1, $rule, 0);
    }
  }
  syscall($RESTRICT_SELF, $rules, 0) == 0 or die "Landlock failed: $!\n";
}
`
