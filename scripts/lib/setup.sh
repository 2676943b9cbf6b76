# shellcheck shell=bash disable=SC2034  # The scripts use the variables.
# What the scripts share: getting packages and tools, and configuring a build.
# Whatever is not a system package goes under build/tools.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
tools=$root/build/tools
cores=$(nproc)

build_packages=(autoconf automake g++ make pkg-config openssl libssl-dev libboost-context-dev
  libcli11-dev libfmt-dev nlohmann-json3-dev jq)

# One release: the wheels do not pin each other.
mapfile -t cuda_wheels <"$root/scripts/nvcc-requirements.txt"
newer_cuda_wheels=(nvidia-cuda-nvcc==13.5.37 nvidia-nvvm==13.5.37 nvidia-cuda-crt==13.5.37
  nvidia-cuda-runtime==13.5.37 nvidia-cuda-cccl==13.3.4.3.1)

say() {
  printf '==> %s\n' "$*"
}

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

have() {
  command -v "$1" >/dev/null
}

# usage: prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# quietly COMMAND...: shows the end of the command's output, and only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  tail -n 60 <<<"$output" >&2
  return 1
}

# need_packages DEBIAN-PACKAGE...: installs those that are missing.
need_packages() {
  local package missing=()
  if ! have apt-get; then
    say "This is not Debian or Ubuntu; going on as if these were installed: $*"
    return
  fi
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "Installing packages: ${missing[*]}"
  # One unreachable source fails an update, and need not stop the install.
  quietly as_root apt-get update || true
  quietly as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}" ||
    die "as root, please run: apt-get install ${missing[*]}"
}

# need_python PIP-ARGUMENT...: installs into the environment $tools/python, made if need be.
need_python() {
  if [[ ! -x $tools/python/bin/pip ]]; then
    need_packages python3 python3-venv
    quietly python3 -m venv "$tools/python" || return
  fi
  quietly "$tools/python/bin/pip" install --disable-pip-version-check "$@"
}

# need_conda NAME SPEC...: installs conda-forge packages in $tools/NAME, or sets $why_not.
need_conda() {
  local prefix=$tools/$1
  shift
  [[ ! -e $prefix/installed ]] || return 0
  why_not="micromamba is needed to install $* from conda-forge"
  have micromamba || return
  say "Installing from conda-forge, in $prefix: $*"
  why_not="micromamba could not install $* from conda-forge"
  rm -rf "$prefix"
  quietly micromamba create -y -p "$prefix" --override-channels -c conda-forge "$@" &&
    touch "$prefix/installed"
}

# need_nvcc NAME WHEEL...: installs NVIDIA's compiler in $tools/NAME, and prints its path.
need_nvcc() {
  local folder=$tools/$1
  shift
  if [[ ! -x $folder/nvidia/cu13/bin/nvcc ]]; then
    say "Installing NVIDIA's compiler from PyPI, in $folder: $*" >&2
    need_python --target "$folder" "$@" >&2 || return
  fi
  echo "$folder/nvidia/cu13/bin/nvcc"
}

# need_cuda_wheels: sets $nvcc to the compiler of NVIDIA's wheels.
need_cuda_wheels() {
  nvcc=$(need_nvcc cuda "${cuda_wheels[@]}")
}

# need_newer_nvcc: prints the path of a compiler that has the carry-less multiply.
need_newer_nvcc() {
  need_nvcc cuda-newer "${newer_cuda_wheels[@]}"
}

# gpu_archs: prints the compute capability of each supported GPU in this machine, such as 90.
gpu_archs() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    tr -d . | awk '/^[0-9]+$/ && $1 >= 75' | sort -nu
}

# choose_cuda: sets $cuda_options, configure's options for this machine's GPUs (or, without any,
# for one architecture).
choose_cuda() {
  local gpu wanted newer archs=()
  nvcc=${NVCC:-$(PATH=$PATH:/usr/local/cuda/bin command -v nvcc || true)}
  if ! [[ $("${nvcc:-false}" --version) =~ release\ ([0-9]+) && ${BASH_REMATCH[1]} -ge 12 ]]; then
    say "There is no nvcc 12.0 or later here"
    if ! need_cuda_wheels; then
      say "NVIDIA's compiler could not be installed: building without CUDA"
      cuda_options=(--without-cuda)
      return
    fi
  fi
  # A GPU newer than nvcc runs the PTX of the newest architecture that nvcc knows.
  wanted=$(gpu_archs)
  for gpu in ${wanted:-90}; do
    archs+=("$("$nvcc" --list-gpu-arch | tr -cd '0-9\n' | sort -n |
      awk -v gpu="$gpu" '$1 <= gpu { best = $1 } END { print best }')")
  done
  cuda_options=("NVCC=$nvcc" "--with-cuda-archs=${archs[*]}")
  # GCM is a quarter quicker on these cards with a newer compiler.
  [[ $(xargs <<<"$wanted") =~ (^| )(90|10[0-9])( |$) ]] || return 0
  [[ $("$nvcc" --version) =~ release\ ([0-9]+)\.([0-9]+) ]]
  ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] < 1303)) || return 0
  if newer=$(need_newer_nvcc); then cuda_options+=("NEWER_NVCC=$newer"); fi
}

# configure_in FOLDER OPTION...: configures a build there, unless it already has these options.
configure_in() {
  local folder=$1
  shift
  [[ $root/configure -nt $root/configure.ac ]] || quietly autoreconf --install --force "$root" ||
    return
  [[ ! -e $folder/Makefile || $(cat "$folder/options" 2>/dev/null) != "$*" ]] || return 0
  # Make does not notice that flags have changed.
  [[ ! -e $folder/Makefile ]] || make -C "$folder" clean >/dev/null 2>&1 || true
  mkdir -p "$folder"
  rm -f "$folder/options"
  (cd "$folder" && "$(realpath --relative-to=. "$root")/configure" --quiet "$@") &&
    echo "$*" >"$folder/options"
}

# make_in FOLDER [ARGUMENT...]: prints a line a file or, with V=1, only warnings and errors.
make_in() {
  make --silent --no-print-directory -j"$cores" -C "$@"
}

# build_has FOLDER FEATURE: whether the build there has CUDA or ENGINE.
build_has() {
  grep -q "^#define HAVE_$2 " "$1/config.h"
}
