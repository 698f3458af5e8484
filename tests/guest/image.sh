# shellcheck shell=bash
# Builds and caches the root file systems of guests. Their files belong to the subordinate ids of
# an unprivileged account. Sourced as root, after scripts/common.sh.

# shellcheck source=scripts/packages.sh
. "${source_dir:?}/scripts/packages.sh"

account=ptyd-testbed
home=/var/tmp/$account
suite=${SUITE:-$default_suite}
clean_env=(env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8)
as_account=(setpriv --reuid="$account" --regid="$account" --clear-groups "${clean_env[@]}")

first_id() { awk -F: -v name=$account '$1 == name { print $2; exit }' "/etc/sub$1"; }

guest_root_ids() { echo "$(first_id uid):$(first_id gid)"; }

# Further options of unshare may precede the command.
as_guest_root() {
  "${as_account[@]}" unshare --user --setuid 0 --setgid 0 \
    --map-users="$(first_id uid),0,65536" --map-groups="$(first_id gid),0,65536" "$@"
}

create_account() (
  flock 9
  id $account &>/dev/null || useradd --no-create-home -d $home -s /usr/sbin/nologin $account
  [[ -e $home ]] || install -d -m 755 $home
  # Anyone can make names in /var/tmp, and root is about to write below this one.
  [[ ! -L $home && -O $home ]] || die "$home must be a directory that root owns"
) 9<"${BASH_SOURCE[0]}"

image_packages() {
  local -n libraries=${suite}_libraries
  [[ -v libraries ]] || die "Debian $suite is not supported: set SUITE to bookworm or trixie"
  if [[ $1 == arm64 ]]; then
    printf '%s\n' "${build_packages[@]}" | grep -e '-dev$' | grep -v boost | xargs
    return
  fi
  echo "${guest_system_packages[@]}" "${libraries[@]}"
  case $1 in
    minimal) ;;
    full) echo "${guest_tool_packages[@]}" "${build_packages[@]}" "${test_build_packages[@]}" \
      "${packaging_packages[@]}" ;;
    sid) echo "${guest_tool_packages[@]}" ;;
    vm) echo udev linux-image-cloud-amd64 initramfs-tools zstd git ;;
    *) die "there is no image called $1" ;;
  esac
}

# Prints a hook for mmdebstrap that takes systemd and the bus from sid. The rest stays as far as it
# can, so the programs that were built for the image's own release still run.
# shellcheck disable=SC2016
upgrade_to_sid() {
  echo 'echo "deb http://deb.debian.org/debian sid main" >"$1/etc/apt/sources.list.d/sid.list" &&
    chroot "$1" apt-get update -qq &&
    chroot "$1" apt-get install -qq --no-install-recommends' "${guest_sid_packages[@]}" '>/dev/null'
}

# build_image DIR PACKAGES [MMDEBSTRAP_OPTION...]
build_image() {
  local expiry
  # A host whose mirror is a snapshot is set to accept an old index, and the image uses that mirror.
  expiry=$(apt-config dump Acquire::Check-Valid-Until)
  echo "${0##*/}: building the image ${1##*/}, once" >&2
  rm -rf "$1.part"
  install -d -o $account "$1.part"
  cd /
  "${as_account[@]}" HOME="$1.part" TMPDIR=/var/tmp ${http_proxy:+"http_proxy=$http_proxy"} \
    mmdebstrap --quiet --mode=unshare --variant=apt --include="$2" \
    --dpkgopt=force-unsafe-io ${expiry:+"--aptopt=$expiry"} "${@:3}" \
    "$suite" "$1.part/root"
  mv "$1.part/root" "$1"
  rm -r "$1.part"
}

# Prints the directory of the image minimal, full, sid, vm or arm64, after building it if need be.
# The last is never booted: it is only unpacked, as the cross compiler's sysroot.
image_dir() (
  set -e
  packages=$(image_packages "$1")
  case $1 in
    sid) options=("--customize-hook=$(upgrade_to_sid)") ;;
    arm64) options=(--variant=extract --architectures=arm64) ;;
    *) options=() ;;
  esac
  dir=$home/images/$suite-$1-$(cksum <<<"$packages${options[*]}" | cut -d' ' -f1)
  create_account
  install -d -m 755 $home/images
  exec 9>"$dir.lock"
  flock 9
  [[ -d $dir ]] || build_image "$dir" "${packages//[[:space:]]/,}" "${options[@]}" >&2
  echo "$dir"
)
