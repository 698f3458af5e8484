# shellcheck shell=bash disable=SC2034
# The Debian packages that ptyd needs, by purpose. Sourced by scripts/deps and by the guests.

os_release() { sed -n "s/^$1=//p" /etc/os-release | tr -d \"; }

# Guests are of the host's release if that is Debian 12 or 13. Any other host, such as Ubuntu, gets
# Debian 12 guests, and the programs are built in one, since they must suit its libraries.
host_suite=$(os_release VERSION_CODENAME)
case $host_suite in
  bookworm | trixie) default_suite=$host_suite ;;
  *) default_suite=bookworm ;;
esac

# To build the programs. Only release 0.1.0, which the compat stage builds, needs libvterm.
build_packages=(g++ cmake ninja-build pkgconf protobuf-compiler libprotobuf-dev libabsl-dev
  libsdbus-c++-dev libsystemd-dev nlohmann-json3-dev libtomlplusplus-dev libre2-dev
  libvterm-dev libseccomp-dev libboost-dev)

# Those of them that ptyctl and the library need.
client_packages=(g++ cmake ninja-build pkgconf protobuf-compiler libprotobuf-dev libabsl-dev
  nlohmann-json3-dev libre2-dev)

# To build the tests and the benchmarks.
test_build_packages=(libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev)

# To build the Debian packages.
packaging_packages=(build-essential debhelper)

# To make and boot a testbed.
testbed_packages=(mmdebstrap uidmap debian-archive-keyring)

# What scripts/test runs on the host, wherever the programs were built.
test_host_packages=(git jq lintian man-db python3 qemu-system-x86 e2fsprogs)
case $(os_release ID) in
  ubuntu) test_host_packages+=(chromium-browser) ;;
  *) test_host_packages+=(chromium) ;;
esac

# To lint, to make the other builds of scripts/test, and to run scripts/bench.
tool_packages=(ccache clang clang-format clang-tidy libclang-rt-dev shellcheck g++-aarch64-linux-gnu
  tmux dtach)

# In every guest.
guest_system_packages=(systemd systemd-sysv dbus dbus-user-session libpam-systemd polkitd procps
  iproute2 passwd mount python3)

# What the image sid takes from Debian's unstable release.
guest_sid_packages=(systemd systemd-sysv libpam-systemd dbus-broker dbus-user-session polkitd)

# The programs that tests drive inside a guest.
guest_tool_packages=(vim less gdb tmux dtach git make gcc openssh-server openssh-client zsh fish
  bash-completion curl jq sudo bsdutils ncurses-term python3-venv openssl ca-certificates
  apparmor)

# The shared libraries that the programs need, whose names differ between releases.
bookworm_libraries=(libsdbus-c++1 libprotobuf-lite32 libabsl20220623 libre2-9 libtomlplusplus3
  libvterm0 libseccomp2)
trixie_libraries=(libsdbus-c++2 libprotobuf-lite32t64 libabsl20240722 libre2-11
  libtomlplusplus3t64 libvterm0 libseccomp2)
