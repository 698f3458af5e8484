# shellcheck shell=bash
# What the scripts share.

script=$(realpath "$0")
source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

# Guests read the source and build trees as other users.
umask 022

# Prints the comment at the top of the calling script, and fails.
usage() {
  sed -n '2,/^set /s/^# \?//p' "$script" >&2
  exit 2
}

die() {
  echo "${script##*/}: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# configure DIR [CMAKE_OPTION...] sets DIR up from the preset in CMakePresets.json that has the same
# name, or from the one that a --preset among the options names.
configure() {
  local options=(--preset "${1##*/}")
  if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  cmake -S "$source_dir" -B "$1" "${options[@]}" "${@:2}" >/dev/null
}

# build DIR [TARGET...]
build() {
  # Otherwise ccache preprocesses each file once more, to look for it in the cache.
  CCACHE_DEPEND=1 ninja --quiet -j "$(nproc)" -C "$@"
}

# list_tests DIR LABEL prints the names of CTest's tests with that label.
list_tests() {
  ctest --test-dir "$1" --show-only -L "^$2\$" | sed -n 's/^ *Test *#[0-9]*: //p'
}

# with_staged_files BUILD_DIR CMD... runs CMD while BUILD_DIR/stage holds what the build installs.
with_staged_files() (
  exec 9<"$1"
  flock 9
  # A build that was made inside a guest was staged there, and has no script for the host.
  if [[ -e $1/cmake_install.cmake ]]; then
    rm -rf "$1/stage"
    DESTDIR=$1/stage cmake --install "$1" >/dev/null || exit
  fi
  "${@:2}" 9<&-
)

# install_npm_packages [DIR]
# shellcheck disable=SC2120
install_npm_packages() {
  local dir=$source_dir/${1:-tests/node}
  cmp --quiet "$dir"/{package-lock.json,node_modules/.installed-lock.json} && return
  npm --prefix "$dir" ci --no-audit --no-fund --loglevel=error &&
    cp "$dir"/{package-lock.json,node_modules/.installed-lock.json}
}
