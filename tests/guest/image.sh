# shellcheck shell=bash
# Builds and caches the root file systems of guests. Their files belong to the subordinate ids of
# an unprivileged account. Sourced as root, after scripts/common.sh.

# shellcheck source=scripts/packages.sh
. "${source_dir:?}/scripts/packages.sh"

account=ptyd-testbed
home=/var/tmp/$account
suite=${SUITE:-$host_suite}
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
  echo "${guest_system_packages[@]}" "${libraries[@]}"
  case $1 in
    minimal) ;;
    full) echo "${guest_tool_packages[@]}" "${build_packages[@]}" "${test_build_packages[@]}" \
      "${packaging_packages[@]}" ;;
    vm) echo udev linux-image-cloud-amd64 initramfs-tools zstd ;;
    *) die "there is no image called $1" ;;
  esac
}

# build_image DIR PACKAGES
build_image() {
  echo "${0##*/}: building the image ${1##*/}, once" >&2
  rm -rf "$1.part"
  install -d -o $account "$1.part"
  cd /
  "${as_account[@]}" HOME="$1.part" TMPDIR=/var/tmp ${http_proxy:+"http_proxy=$http_proxy"} \
    mmdebstrap --quiet --mode=unshare --variant=apt --include="$2" \
    --dpkgopt=force-unsafe-io "$suite" "$1.part/root"
  mv "$1.part/root" "$1"
  rm -r "$1.part"
}

# Prints the directory of the image minimal, full or vm, after building it if need be.
image_dir() (
  set -e
  packages=$(image_packages "$1")
  dir=$home/images/$suite-$1-$(cksum <<<"$packages" | cut -d' ' -f1)
  create_account
  install -d -m 755 $home/images
  exec 9>"$dir.lock"
  flock 9
  [[ -d $dir ]] || build_image "$dir" "${packages//[[:space:]]/,}" >&2
  echo "$dir"
)
