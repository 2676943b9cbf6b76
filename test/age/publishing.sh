#!/usr/bin/env bash
# How an output file comes to be: synced, with its old rights, and never in part.
# shellcheck disable=SC2317  # check calls the functions.
# shellcheck source=test/age/support.sh
. "$GPUCRYPT_SOURCE/test/age/support.sh"

data 3000000 >plain
gpucrypt seal -R alice.pub -o sealed plain
open=(gpucrypt open -i alice.key)
export LD_LIBRARY_PATH=$GPUCRYPT_BUILD${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

fresh_folder() { rm -rf out && mkdir out && echo precious >out/file; }
untouched() { [[ $(ls -A out) == file && $(<out/file) == precious ]]; }

# steps COMMAND...: prints the calls that decide what a power cut leaves.
steps() {
  strace -f -qq -y -z -o trace -e trace=fsync,fdatasync,linkat,rename,renameat,renameat2 "$@"
  sed -E 's/.*sync\([0-9]+<.*\/out>.*/folder/; s/.*sync\(.*/data/; s/.*linkat.*/link/; s/.*rename.*/rename/' trace | xargs
}
synced() {
  fresh_folder
  [[ $(steps gpucrypt seal -R alice.pub -o out/new plain) =~ ^data\ (link|rename)\ folder$ ]]
  [[ $(steps "${open[@]}" -o out/file sealed) =~ ^data\ (link\ )?rename\ folder$ ]]
  [[ $(steps gpucrypt enc -aes-128-ctr -K 00 -iv 00 -in plain -out out/file) == data*folder ]]
  [[ $(steps "${open[@]}" --no-sync -o out/file sealed) =~ ^(link\ )?rename$ ]]
  rm out/new
  fresh_folder
  refuses "Input/output error" strace -f -o trace -e inject=fsync:error=EIO "${open[@]}" -o out/file sealed
  untouched
}
check_if "strace cannot trace here" "strace -o /dev/null true" "data is synced before its name, and the folder after" synced

rights() {
  fresh_folder
  chmod 600 out/file
  setfacl -m u:1234:rw out/file
  ((EUID != 0)) || chown 1235:1236 out/file
  getfacl -n out/file >before
  "${open[@]}" -o out/file sealed
  getfacl -n out/file | cmp - before
  cmp out/file plain
  # A file that had no ACL does not gain its folder's.
  setfacl -b out/file
  chmod 640 out/file
  setfacl -d -m u:1234:rw out
  getfacl -n out/file >before
  "${open[@]}" -o out/file sealed
  getfacl -n out/file | cmp - before
}
check_if "there are no ACLs here" "setfacl -m u:1234:r plain" "a replaced file keeps its owner, mode and ACL" rights

# signalled SIGNAL [WRAPPER...]
signalled() {
  local status=0
  fresh_folder
  rm -f pipe && mkfifo pipe
  ulimit -c 0
  env --default-signal "${@:2}" "${open[@]}" -o out/file pipe &
  exec 3>pipe
  head -c 2900000 sealed >&3
  (($# == 1)) || compgen -G 'out/.gpucrypt-*'
  kill "-$1" $!
  wait $! || status=$?
  [[ $(kill -l "$status") == "$1" ]]
  untouched
}
check_if "this file system has no O_TMPFILE" "python3 -c 'import os; os.open(\".\", os.O_TMPFILE | os.O_RDWR)'" \
  "SIGKILL leaves no plaintext" signalled KILL

# A file without a name is linked through /proc, so hiding that stands in for a file system such as NFS.
without_proc=(unshare -rm sh -c 'mount -t tmpfs none /proc && exec "$@"' sh)
no_namespaces=("mount namespaces are not allowed here" "unshare -rm mount -t tmpfs none /proc")
for signal in INT TERM USR1 USR2 ALRM RTMIN; do
  check_if "${no_namespaces[@]}" "SIG$signal removes a temporary name" signalled $signal "${without_proc[@]}"
done

with_temporary_names() {
  fresh_folder
  refuses "cut short" "${without_proc[@]}" "${open[@]}" -o out/file < <(head -c 100000 sealed)
  untouched
  "${without_proc[@]}" "${open[@]}" -o out/file sealed
  "${without_proc[@]}" gpucrypt keygen -o out/key
  [[ $(ls -A out) == $'file\nkey' ]]
  cmp out/file plain
}
check_if "${no_namespaces[@]}" "files are published through temporary names too" with_temporary_names

# written_in_place WRAPPER...: the target, out/file as the command sees it, is the file `real`.
written_in_place() {
  head -c 100000 sealed >damaged
  refuses "cut short" "$@" "${open[@]}" -o out/file damaged
  [[ $(<real) == precious ]]
  "$@" "${open[@]}" -o out/file sealed
  cmp real plain
  "$@" gpucrypt seal -R alice.pub -o out/file alice.pub
  refuses "cannot be replaced in one step" "$@" gpucrypt rekey -i alice.key -R bob.pub out/file
  "${open[@]}" real | cmp - alice.pub
  [[ $(ls -A out) == file ]]
}
mount_point() {
  fresh_folder
  rm -f real && echo precious >real
  written_in_place unshare -rm sh -c 'mount --bind real out/file && exec "$@"' sh
}
check_if "${no_namespaces[@]}" "a mount point is written once the result is complete" mount_point

closed_folder() {
  fresh_folder
  ln -f out/file real
  chmod 555 out
  # Without its capabilities, root too keeps to a folder's mode.
  local unprivileged=(env)
  ((EUID != 0)) || unprivileged=(setpriv --bounding-set=-all --inh-caps=-all)
  written_in_place "${unprivileged[@]}"
  chmod 755 out
}
check "so is a file in a folder that takes no new ones" closed_folder

descriptors() {
  { echo first && "${open[@]}" -o /dev/stdout sealed && "${open[@]}" -o /dev/fd/5 sealed 5>&1 && echo last; } >log
  { echo first && cat plain plain && echo last; } | cmp - log
  python3 - "${open[@]}" <<'END' | cmp - plain
import socket, subprocess, sys
ours, theirs = socket.socketpair()
subprocess.Popen([*sys.argv[1:], "-o", "/dev/stdout", "sealed"], stdout=theirs)
theirs.close()
sys.stdout.buffer.write(ours.makefile("rb").read())
END
}
check "/dev/stdout and /dev/fd/N are written through, even to a socket" descriptors

verified() {
  fresh_folder
  # The self-test takes the first launches, on each thread that starts before it has passed.
  local faulty=(gpucrypt seal -R alice.pub --device emulated --threads 1 --route gpu
    --buffer-size 64K --fault corrupt:20)
  "${faulty[@]}" -o spoilt plain
  refuses "altered" "${open[@]}" -o opened spoilt
  refuses "verification failed: chunk" "${faulty[@]}" --verify -o out/file plain
  untouched
  gpucrypt seal -R alice.pub --route gpu --stats stats --verify plain | "${open[@]}" | cmp - plain
  (($(stats_field stats gpu_bytes) == 3000000))
}
check "--verify catches a device that goes wrong after its self-test" verified

has_passed() { (($(wc -c <passed) >= $1)); }
# slow_pipe FILE ARGUMENT...
slow_pipe() {
  rm -f pipe && mkfifo pipe && : >passed
  gpucrypt "${@:2}" pipe >passed &
  exec 3>pipe
  head -c 100000 "$1" >&3
  wait_for has_passed 65536
  tail -c +100001 "$1" >&3
  exec 3>&-
  wait $!
}
gpucrypt seal -a -R alice.pub -o armored plain
check "seal passes a slow pipe's chunks on as they come" slow_pipe plain seal -R alice.pub
check "so does open" slow_pipe sealed open -i alice.key
check "and with armor" slow_pipe armored open -i alice.key

stalled_input() {
  mkfifo stalled
  { head -c 200000 sealed && exec sleep 600; } >stalled 2>&- &
  refuses "No space left" timeout -s KILL 60 "${open[@]}" -o /dev/full stalled
}
check "a failure does not wait for more input" stalled_input

closed_pipe() {
  local status=0
  env --default-signal gpucrypt seal -R alice.pub plain 2>message | head -c 1000000 >/dev/null || status=$?
  [[ $(kill -l "$status") == PIPE && ! -s message ]]
}
check "a closed pipe ends the command quietly" closed_pipe

finish
