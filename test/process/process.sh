#!/usr/bin/env bash
# Forks, exits, reloads and real device failures, each in a process of its own.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=test/support/tap.sh
. "$GPUCRYPT_SOURCE/test/support/tap.sh"

export GPUCRYPT_DEVICE=$GPUCRYPT_TEST_DEVICE GPUCRYPT_STATS=stats

host() {
  rm -f stats
  "$GPUCRYPT_BUILD/test/process/host" "$1" 2>errors || { cat errors && false; }
}

# silently BEHAVIOUR: it succeeds on the device and prints nothing.
silently() {
  GPUCRYPT_THRESHOLD=0 host "$1"
  diff /dev/null errors
  test "$(stats_field stats gpu_bytes)" -gt 0
  test "$(stats_field stats faults)" -eq 0
}

each_child_uses_the_device() {
  silently fork-before-start
  test "$(jq --compact-output --slurp 'map(.gpu_bytes)' stats)" = '[65536,65536,65536,0]'
}

repeatedly() {
  for _ in 1 2 3; do "$@"; done
}

exits_while_starting() {
  host exit-while-starting
  diff /dev/null errors
  test "$(stats_field stats algorithms des-ede3-ecb cpu_reasons starting)" -gt 0
  test "$(stats_field stats device)" != none
}

# survives BEHAVIOUR WORDS: the CPU takes over, with one warning.
survives() {
  GPUCRYPT_THRESHOLD=0 GPUCRYPT_TRANSFER=pinned host "$1"
  test "$(wc -l <errors)" -eq 1
  grep "warning.*$2" errors
  test "$(stats_field stats algorithms aes-256-ctr cpu_reasons fault)" -gt 0
}

# beside_cuda NAME BEHAVIOUR
beside_cuda() {
  if [[ $GPUCRYPT_TEST_DEVICE == emulated* ]]; then
    skip "$1" "needs a real GPU"
  else
    GPUCRYPT_ROUTE=gpu check "$1" "$GPUCRYPT_BUILD/test/process/cuda_host" "$2"
  fi
}

check "children forked before the start each use the device" each_child_uses_the_device
check "returning from main with work in flight" repeatedly silently exit-with-work-in-flight
check "exiting during the background start" repeatedly exits_while_starting
check "encrypting in an exit handler" silently use-in-exit-handler
check "100 loads, uses and unloads of the provider grow nothing" silently reload-provider
if has_engine; then
  check "100 loads, uses and unloads of the engine grow nothing" silently reload-engine
else
  skip "100 loads, uses and unloads of the engine grow nothing" "this OpenSSL has no ENGINE"
fi
check "idle threads sleep" silently stay-idle
check "the first call fits an OpenSSL job's stack" silently first-call-on-a-small-stack
if (($(nproc) > 1)); then
  check "one thread's affinity binds no worker" silently first-call-on-a-bound-thread
else
  skip "one thread's affinity binds no worker" "needs two cores"
fi
beside_cuda "GPU memory is mapped in pieces" map-memory-in-pieces
beside_cuda "host memory is pinned in pieces" pin-memory-in-pieces
beside_cuda "memory belongs to another context" use-another-context
beside_cuda "the default stream is followed before any device starts" follow-the-default-stream
beside_cuda "after the warm-up no call waits for an unrelated kernel" run-beside-an-endless-kernel
if [[ $GPUCRYPT_TEST_DEVICE == emulated* ]]; then
  skip "GPU memory runs out" "needs a real GPU"
  skip "the host poisons the context" "needs a real GPU"
  skip "the host resets the device" "needs a real GPU"
  skip "the host resets the device, and uses it again" "needs a real GPU"
else
  if [[ -n ${GPUCRYPT_TEST_EXCLUSIVE-} ]]; then
    check "GPU memory runs out" survives exhaust-gpu-memory "out of memory"
  else
    skip "GPU memory runs out" "it starves other users of the GPU: set GPUCRYPT_TEST_EXCLUSIVE=1"
  fi
  check "the host poisons the context" survives poison-context "illegal"
  check "the host resets the device" survives reset-and-leave-cuda "has reset"
  check "the host resets the device, and uses it again" survives reset-and-go-on-with-cuda "has reset"
fi
finish
