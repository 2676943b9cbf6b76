#!/usr/bin/env bash
# How the commands treat their files and the terminal, shown with enc.
# shellcheck disable=SC2317  # check calls the functions.
# shellcheck source=test/cli/common.sh
. "$GPUCRYPT_SOURCE/test/cli/common.sh"

options=(-aes-128-cbc -K 000102030405060708090a0b0c0d0e0f -iv 0f0e0d0c0b0a09080706050403020100)
encrypt=(gpucrypt enc --route cpu "${options[@]}")
data 5000000 >plain
"$OPENSSL" enc "${options[@]}" -in plain -out expected

# A folder with one file, which a failure must leave as it is.
fresh_folder() {
  rm -rf out && mkdir out && echo precious >out/file
}
untouched() {
  [[ $(ls -A out) == file && $(<out/file) == precious ]]
}

wrong_key() {
  fresh_folder
  refuses padding gpucrypt enc -d -aes-128-cbc -K ff -iv 00 -in expected -out out/file
  refuses padding gpucrypt enc -d -aes-128-cbc -K ff -iv 00 -in expected -out out/new
  untouched
}
check "a wrong key leaves what was there" wrong_key

full_disk() {
  fresh_folder
  refuses "No space left" "${encrypt[@]}" -in plain -out /dev/full
  ulimit -f 2000
  refuses "File too large" "${encrypt[@]}" -in plain -out out/file
  untouched
}
check "a full disk leaves what was there" full_disk

signalled() {
  local status=0
  fresh_folder
  mkfifo "pipe-$1"
  env --default-signal "${encrypt[@]}" -in "pipe-$1" -out out/file &
  exec 3>"pipe-$1"
  cat plain >&3
  wait_for has_written $! 500000
  kill "-$1" $!
  wait $! || status=$?
  [[ $(kill -l "$status") == "$1" ]]
  untouched
}
for signal in INT TERM HUP; do check "SIG$signal leaves what was there" signalled $signal; done

stalled_input() {
  mkfifo stalled
  { head -c 1100000 plain && exec sleep 600; } >stalled 2>&- &
  refuses "No space left" timeout -s KILL 60 "${encrypt[@]}" -in stalled -out /dev/full
}
check "a failure does not wait for more input" stalled_input

same_file() {
  local name
  cp plain copy && ln copy hard && ln -s copy soft
  for name in copy ./copy hard soft; do
    refuses "also the input" "${encrypt[@]}" -in copy -out "$name"
  done
  # shellcheck disable=SC2094
  {
    refuses "also the input" "${encrypt[@]}" -out copy <copy
    fails "${encrypt[@]}" -in copy >>copy
  }
  cmp copy plain
}
check "output equal to input is refused" same_file

links() {
  fresh_folder
  ln -s file out/link && ln -s out/link chain && ln -s absent out/dangling && ln -s loop loop
  "${encrypt[@]}" -in plain -out chain
  "${encrypt[@]}" -in plain -out out/dangling
  [[ -L chain && -L out/link && -L out/dangling ]]
  cmp out/file expected
  cmp out/absent expected
  refuses "symbolic links" "${encrypt[@]}" -in plain -out loop
}
check "links are followed" links

permissions() {
  fresh_folder
  chmod 640 out/file
  umask 022
  "${encrypt[@]}" -in plain -out out/file
  "${encrypt[@]}" -in plain -out out/new
  [[ $(stat -c %a out/file out/new | xargs) == "640 644" ]]
}
check "a replaced file keeps its permissions" permissions

special_files() {
  "${encrypt[@]}" -in <(cat plain) -out /dev/null
  [[ -c /dev/null ]]
  mkfifo named
  "${encrypt[@]}" -in plain -out named &
  cmp named expected
  echo first >log
  "${encrypt[@]}" -in plain -out /dev/stdout >>log
  { echo first && cat expected; } | cmp - log
  { read -r && "${encrypt[@]}" -d; } <log | cmp - plain
}
check "devices, pipes and open descriptors" special_files

closed_streams() {
  "${encrypt[@]}" -d --route gpu --verbose -in expected -out opened >&- 2>&-
  cmp opened plain
  refuses "standard input: Bad file" "${encrypt[@]}" -out new <&-
  refuses "standard output: Bad file" "${encrypt[@]}" -in plain >&-
}
check "no file takes the place of a closed standard stream" closed_streams

missing() {
  refuses "absent: No such file" "${encrypt[@]}" -in absent
  refuses "Is a directory" "${encrypt[@]}" -in .
  refuses "Is a directory" "${encrypt[@]}" -in plain -out .
  refuses "absent/file: No such file" "${encrypt[@]}" -in plain -out absent/file
}
check "a bad path is named" missing

progress() {
  local slow="{ cat plain; sleep 0.6; cat plain; } | ${encrypt[*]} -out /dev/null"
  on_terminal "" bash -c "$slow" | grep -E '[0-9] MiB, [0-9.]+ [MG]B/s, on the CPU'
  [[ -z $(on_terminal "" bash -c "$slow --quiet") ]]
  [[ -z $(GPUCRYPT_QUIET=True on_terminal "" bash -c "$slow") ]]
  [[ -z $(bash -c "$slow" 2>&1) ]]
}
check "progress shows on a terminal only" progress

peak_memory() {
  mkfifo feed
  gpucrypt enc --route cpu -aes-128-ctr -K 00 -iv 00 -in feed -out /dev/null &
  exec 3>feed
  head -c 1G /dev/zero >&3
  (($(awk '/^VmHWM/ { print $2 }' "/proc/$!/status") < 512 * 1024))
  exec 3>&-
  wait $!
}

# There is room for the stack of one thread, and not for a second.
too_few_threads() {
  fresh_folder
  ulimit -s $((1024 * 1024)) -v $((1536 * 1024))
  refuses "cannot start a thread" timeout -s KILL 60 "${encrypt[@]}" -in <(cat plain) -out out/file
  untouched
}

linked=$(ldd "$GPUCRYPT_BUILD/gpucrypt")
if [[ $linked == *lib[at]san* || $(ulimit -H -s) != unlimited ]]; then
  skip "a thread that cannot start is an error" "needs an unlimited stack, and no sanitizer"
else
  check "a thread that cannot start is an error" too_few_threads
fi
if [[ $linked == *libtsan* ]]; then
  skip "1 GiB passes in under 512 MiB" "ThreadSanitizer multiplies memory"
else
  check "1 GiB passes in under 512 MiB" peak_memory
fi

finish
