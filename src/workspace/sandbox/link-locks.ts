import which from 'which'
import type { SandboxDirectory } from './directory.ts'
import { CALLS } from './fixed-mounts.ts'
import { writePerl } from './perl.ts'

// Bubblewrap follows a symbolic link that it is told to lock, which leaves the link itself free to be replaced. Linux can
// mount a link on itself, and then refuses to remove it. Every sandbox that starts under such a mount inherits it.

/** Writes a program that runs its arguments with these links locked, and gives its path. */
export function writeLinkLocks(
  directory: SandboxDirectory,
  name: string,
  links: string[],
  path: string,
): string | undefined {
  const setns = CALLS[process.arch]?.setns
  const bwrap = links.length > 0 && which.sync('bwrap', { path, nothrow: true })
  if (!setns || !bwrap) return undefined
  return writePerl(directory, name, { lists: { links, bwrap: [bwrap] }, text: `my $SETNS = ${setns};\n${LOCK}`, path })
}

/**
 * Ubuntu lets only bubblewrap make a namespace, so the program joins one of its making, and keeps its own process id. Root
 * may need no user namespace. A later bubblewrap would follow the link to add these flags, so each mount has them already.
 * Where the kernel cannot do all this, the arguments run as they are, and `KeptLinks` puts a link back.
 */
const LOCK = String.raw`my ($OPEN_TREE, $MOVE_MOUNT, $MOUNT_SETATTR) = (428, 429, 442);
my ($HERE, $COPY, $NO_FOLLOW, $CLOSE_ON_EXEC) = (-100, 1, 0x100, 02000000);
my ($TREE_ITSELF, $FROM_TREE, $READ_ONLY_NO_SUID_NO_DEV) = (0x1000, 4, 7);

sub join_namespace {
  defined(my $holder = open my $output, '-|') or return;
  unless ($holder) {
    open STDERR, '>', '/dev/null';
    exec @bwrap, @_, qw(--dev-bind / / --die-with-parent), $^X, '-tXe', '$| = 1; print $$, $/; sleep' or exit 1;
  }
  my ($pid) = <$output> =~ /(\d+)/ or return;
  my ($user, $mounts) = map { open my $space, '<', "/proc/$pid/ns/$_"; $space } qw(user mnt);
  kill 'KILL', $pid;
  close $output;
  syscall($SETNS, fileno $user, 0);
  syscall($SETNS, fileno $mounts, 0) == 0;
}

my $cwd = readlink '/proc/self/cwd';
if (($> == 0 && join_namespace()) || join_namespace('--unshare-user')) {
  chdir $cwd or die "$cwd: $!\n";
  my ($none, $flags) = ('', pack 'Q4', $READ_ONLY_NO_SUID_NO_DEV, 0, 0, 0);
  for my $link (grep { -l } @links) {
    my $tree = syscall($OPEN_TREE, $HERE, $link, $COPY | $NO_FOLLOW | $CLOSE_ON_EXEC);
    next if syscall($MOUNT_SETATTR, $tree, $none, $TREE_ITSELF, $flags, length $flags);
    syscall($MOVE_MOUNT, $tree, $none, $HERE, $link, $FROM_TREE);
  }
}
`
