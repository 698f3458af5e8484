# shellcheck shell=bash
# Runs the checks of scripts/test side by side, and counts the tests in their output.

# start_checks LOG_DIR. The totals are printed when the script exits, and decide its status.
start_checks() {
  log_dir=$1
  rm -rf "$log_dir"
  mkdir -p "$log_dir"
  : >"$log_dir/counts"
  trap finish_checks EXIT
}

# Prints "PASSED FAILED" from the summaries of GoogleTest, node:test and tests/packages, as
# they are or with CTest's prefix. A test that was skipped has failed.
count_tests() {
  sed 's/^[0-9]\+: //' "$1" | awk '
    /^\[  PASSED  \] [0-9]+ test/                     { passed += $4 }
    /^\[  SKIPPED \] [0-9]+ test/                     { failed += $4 }
    /^ *[0-9]+ FAILED TESTS?$/                        { failed += $1 }
    /^ *YOU HAVE [0-9]+ DISABLED TEST/                { failed += $3 }
    /^(#|ℹ) pass [0-9]+$/                             { passed += $3 }
    /^(#|ℹ) (fail|cancelled|skipped|todo) [0-9]+$/    { failed += $3 }
    /^\[  PASSED  \] [0-9]+ test|^(#|ℹ) pass [0-9]+$/ { counted = 1 }
    END { print passed + 0, (counted && !passed && !failed) ? 1 : failed + 0 }'
}

# The end of a log. node:test does not repeat its failures there.
show_failure() {
  head -n -300 "$1" | grep -A 30 '^ *not ok' || true
  tail -n 300 "$1"
}

# run_check NAME CMD... A command that prints no summary counts as one test.
run_check() {
  local log=$log_dir/${1//\//-}.log start=$SECONDS status=0 passed failed verdict=ok
  ("${@:2}") </dev/null &>"$log" || status=$?
  read -r passed failed < <(count_tests "$log")
  ((status == 0 || failed > 0)) || failed=1
  ((passed + failed > 0)) || passed=1
  echo "$passed $failed" >>"$log_dir/counts"
  ((failed == 0)) || { verdict=FAILED && show_failure "$log"; }
  printf '  %-6s %-40s %4d s %5d tests\n' $verdict "$1" $((SECONDS - start)) $((passed + failed))
}

# check NAME CMD... starts a check as soon as a core is free.
check() {
  while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n || true; done
  run_check "$@" &
}

# require NAME CMD... runs a step that is no test, but without which no more can run.
require() {
  local log=$log_dir/${1//\//-}.log
  ("${@:2}") </dev/null &>"$log" && return
  tail -n 300 "$log"
  echo "  FAILED $1"
  exit 1
}

# run_stages NAME... calls each stage_NAME, and waits for its checks.
run_stages() (
  for stage; do
    start=$SECONDS
    echo "== $stage"
    "stage_$stage"
    wait
    echo "   $stage took $((SECONDS - start)) s"
  done
)

# start_in_spare_time CMD... runs CMD on whatever CPU time the stages leave, which is much: most
# tests wait. Its output is held back until finish_spare_time_work.
start_in_spare_time() {
  exec {spare_time_output}< <(renice --priority 19 $BASHPID >/dev/null && "$@")
  spare_time_pid=$!
}

finish_spare_time_work() {
  [[ -v spare_time_pid ]] || return 0
  cat <&"$spare_time_output"
  # Its output can end before it does. Its checks count their own failures.
  wait "$spare_time_pid" || true
  unset spare_time_pid
}

finish_checks() {
  local status=$?
  ((status == 0)) || echo "0 1" >>"$log_dir/counts"
  finish_spare_time_work
  echo "== all took $((SECONDS / 60)) min $((SECONDS % 60)) s"
  awk '{ passed += $1; failed += $2 }
       END { print passed + 0 " passed, " failed + 0 " failed"; exit failed > 0 }' "$log_dir/counts"
  exit $?
}
