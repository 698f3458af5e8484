# shellcheck shell=bash
# Completion for ptyctl, which knows its own commands, options and sessions.

_ptyctl() {
  # shellcheck disable=SC2034
  local cur prev words cword answer candidate
  _init_completion -n '=:@' || return
  answer=$(ptyctl complete -- "${words[@]:1:cword}" 2>/dev/null)
  case $answer in
    '') ;;
    :files) _filedir ;;
    :directories) _filedir -d ;;
    :hosts) _known_hosts_real -a -- "$cur" ;;
    ':command '*) _ptyctl_command "${answer#* }" ;;
    *)
      while IFS=$'\t' read -r candidate _; do
        COMPREPLY+=("$(printf %q "$candidate")")
      done <<<"$answer"
      __ltrim_colon_completions "$cur"
      ;;
  esac
}

# _command_offset counts in COMP_WORDS, where a word such as A=1 is three.
_ptyctl_command() {
  local IFS='' offset=0 skipped=''
  while [[ $skipped != "${words[*]:0:$1}" ]] && ((offset < COMP_CWORD)); do
    skipped+=${COMP_WORDS[offset++]}
  done
  IFS=$' \t\n'
  _command_offset $offset
}

complete -F _ptyctl ptyctl
