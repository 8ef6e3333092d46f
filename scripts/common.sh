# shellcheck shell=bash
# What the scripts share. Messages go to standard error, so that standard output is the command's alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${LOCKSTEP_BUILD_DIR:-$root/build}

# Installs those of the given Debian packages that are missing. Elsewhere, CMake finds out what is missing.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing missing system packages: ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  if ! { "${sudo[@]}" apt-get update -qq &&
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"; } >&2; then
    echo "That failed. Install them with: sudo apt-get install ${missing[*]}" >&2
    exit 4
  fi
}

# Usage: build TARGET [CMAKE_ARGUMENT...]. More arguments come from LOCKSTEP_CMAKE_ARGS.
build() {
  local target=$1 packages extra=() generator=() tool missing=()
  shift
  mapfile -t packages <"$root/scripts/packages.txt"
  [[ -n ${LOCKSTEP_NO_INSTALL:-} ]] || install_packages "${packages[@]}"
  for tool in cmake "${CXX:-g++}"; do command -v "$tool" >/dev/null || missing+=("$tool"); done
  if ((${#missing[@]} > 0)); then
    echo "Missing: ${missing[*]}. The build needs the equivalents of: ${packages[*]}" >&2
    exit 4
  fi

  read -r -a extra <<<"${LOCKSTEP_CMAKE_ARGS:-}"
  # scripts/run leaves nvcc out of a new build where no GPU could run its work. Any other script brings it back.
  local mark=$build_dir/nvcc-left-out
  if [[ -n ${skip_nvcc:-} && ! -f $build_dir/CMakeCache.txt ]]; then
    mkdir -p "$build_dir" && touch "$mark"
    set -- -DLOCKSTEP_CUDA=OFF "$@"
  elif [[ -z ${skip_nvcc:-} && -f $mark ]]; then
    rm "$mark"
    set -- -DLOCKSTEP_CUDA=AUTO "$@"
  fi
  if [[ ! -f $build_dir/CMakeCache.txt ]] && command -v ninja >/dev/null; then generator=(-G Ninja); fi
  if [[ ! -f $build_dir/compile_commands.json ]] || (($# + ${#extra[@]} > 0)); then
    cmake -S "$root" -B "$build_dir" "${generator[@]}" "$@" "${extra[@]}" >&2 || exit 4
  fi
  cmake --build "$build_dir" --target "$target" --parallel "$(nproc)" >&2 || exit 4
}

# Sets LOCKSTEP_COMMAND to the lockstep command, which is built unless that variable already names one.
need_command() {
  [[ -n ${LOCKSTEP_COMMAND:-} ]] || build lockstep_command
  export LOCKSTEP_COMMAND=${LOCKSTEP_COMMAND:-$build_dir/lockstep}
}

# Usage: need_python GROUP. Sets $python to one that has the packages of python/requirements/GROUP.txt.
need_python() {
  local requirements=$root/python/requirements venv=$build_dir/venv
  python=python3
  [[ -z ${LOCKSTEP_NO_INSTALL:-} ]] || return 0
  python=$venv/bin/python
  [[ $(cat "$requirements"/*.txt) != $(cat "$venv/$1.installed" 2>/dev/null) ]] || return 0

  install_packages python3-venv python3-dev
  echo "Installing the Python packages of python/requirements/$1.txt into $venv" >&2
  { python3 -m venv "$venv" && "$python" -m pip install --quiet --no-compile --disable-pip-version-check -r "$requirements/$1.txt"; } >&2 || exit 4
  cat "$requirements"/*.txt >"$venv/$1.installed"
}
