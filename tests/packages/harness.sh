# shellcheck shell=bash
# The little that the tests in this directory need. They run as root in a testbed.

wait_seconds=60

# run_tests FUNCTION... runs them in order. A test fails at its first command that does.
run_tests() {
  local test failed=0 status
  for test; do
    # In a condition, bash would ignore the -e.
    (
      set -eEo pipefail
      trap 'echo "  line $LINENO failed: $BASH_COMMAND" >&2' ERR
      "$test"
    )
    status=$?
    if ((status == 0)); then echo "ok $test"; else echo "not ok $test" && ((++failed)); fi
  done
  printf '# pass %d\n# fail %d\n' $(($# - failed)) $failed
  ((failed == 0))
}

as_alice() {
  setpriv --reuid=alice --regid=alice --init-groups env --chdir=/home/alice HOME=/home/alice "$@"
}

# expect_output EXPECTED CMD...
expect_output() {
  local output
  output=$("${@:2}")
  [[ $output == "$1" ]] && return
  printf '  %s\n  printed: %s\n  instead of: %s\n' "${*:2}" "$output" "$1" >&2
  return 1
}

# refute CMD... for `! CMD`, which never fails a test.
refute() {
  if "$@"; then return 1; fi
}

eventually() {
  local deadline=$((SECONDS + wait_seconds))
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
}
