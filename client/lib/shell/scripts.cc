#include "client/lib/shell/scripts.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace ptyd::client {
namespace {

// Raise it with any change to the functions: a shell can outlive an upgrade.
constexpr char kFunctionsVersion[] = "1";

// The scripts write @ for `\builtin `, which no alias or function of the user's can replace.
//
// Their standard error is /dev/null, which hides them from `set -x`. Marks go to descriptor 0,
// which is the terminal even after `exec >log`. The read has a time limit, for a client that dies.

// The first eval calls _ptyd_begin, which leaves in $_ptyd what the second is to run. That one is
// outside any function or condition, so `declare` and `set -e` work as they do at the prompt.
constexpr char kReadingLine[] =
    R"( { IFS=' ' @read -rst20 -d, ARGUMENTS _ptyd 2>&0&&@eval "$_ptyd";} 2>/dev/null&&@eval "$_ptyd")";
constexpr char kReadyMark[] = R"(\e]7770;TOKEN;'"${_ptyd_v-}"$'\a')";

// _ptyd_begin TOKEN LAST_STATUS TEXT BANNER CHECK, with the end's token in $_ptyd_k. It turns off
// the options that would show or export that, and the text that it leaves turns them on again.
//
// Ctrl-C abandons the whole line, so the end is also marked from PROMPT_COMMAND, for as long as the
// command runs. Another process checks the text, since an open quote in an eval leaves the parser
// of bash 5.2 confused.
constexpr char kBashFunctions[] = R"sh(
_ptyd_begin() {
  @local options="${-//[^xva]}"; @set +xva; @export -n _ptyd _ptyd_k
  @printf %s "$4" >&0
  [[ -z ${histchars-} ]] && @history -p '!!:s/7770;//' >/dev/null && @history -d -1
  [[ -o history && ${#3} -le 4096 ]] && @history -s -- "$3"
  _ptyd=
  [[ $2$options == 0 ]] || _ptyd="{ ${options:+set -$options;}_ptyd_return $2&&:;} 2>/dev/null"$'\n'
  if [[ $5 == 1 ]] && _ptyd_is_cut "$3"; then
    _ptyd=${options:+set -$options}
    @printf '\e]7770;%s;incomplete\a' "$1" >&0
    @unset _ptyd_k
    @return
  fi
  _ptyd+=$3$'\n{ _ptyd_end&&:;} 2>/dev/null'
  @printf -v PROMPT_COMMAND %s "$_ptyd_hook${PROMPT_COMMAND-}"
  _ptyd_t=${EPOCHREALTIME-}
  @printf '\e]7770;%s;\a' "$1" >&0
}
_ptyd_end() {
  @local status="$?" - now="${EPOCHREALTIME-}" cwd="${PWD-}"; @set +xva
  if [[ ${_ptyd_k-} ]]; then
    [[ $cwd == *[[:cntrl:]]* || ${#cwd} -gt 1000 ]] && cwd=
    @printf '\e]7770;%s;%s;%s;%s;%s\a' "$_ptyd_k" "$status" "${_ptyd_t//[^0-9]}" "${now//[^0-9]}" "$cwd" >&0
    @unset _ptyd _ptyd_k _ptyd_t
  fi
  [[ ${PROMPT_COMMAND-} ]] && @printf -v PROMPT_COMMAND %s "${PROMPT_COMMAND//"$_ptyd_hook"}"
  [[ $- == *e* ]] || @return "$status"
}
_ptyd_return() { @return "$1"; }
_ptyd_is_cut() {
  case $(LC_ALL=C "$BASH" -n -O extglob 2>&1 <<<"$1") in
    *'unexpected EOF'* | *'unexpected end of file'* | *'by end-of-file'*) ;;
    '') [[ $1 == *\\ ]] ;;
    *) @return 1 ;;
  esac
}
_ptyd_hook='{ ${_ptyd_k:+_ptyd_end}&&:;} 2>/dev/null;'
_ptyd_v=VERSION
@export -n _ptyd_hook _ptyd_v
@export -nf _ptyd_begin _ptyd_end _ptyd_return _ptyd_is_cut
)sh";

// The same in zsh, whose `always` runs after Ctrl-C too, though with the status of the last
// command that ended. `return` lets eval parse the text without
// running it, and the text ends early if its error moves down when blank lines are added.
constexpr char kZshFunctions[] = R"sh(
_ptyd_begin() {
  @local traced="${-//[^x]}" end='{ _ptyd_end&&:;} 2>/dev/null' first=
  @setopt localoptions noxtrace noallexport noksharrays; @typeset -g +x _ptyd _ptyd_k
  @printf %s "$4" >&0
  [[ ${#3} -le 4096 ]] && @print -sr -- "$3"
  [[ $2$traced == 0 ]] || first="{ ${traced:+set -x;}_ptyd_return $2&&:;} 2>/dev/null; "
  if _ptyd_parses "$3" && [[ ${${(AZ+Cn+)3}[-1]-} != ('&&'|'||') ]]; then
    _ptyd="{ $first$3"$'\n'"$end;} always { $end;}"
  elif _ptyd_is_cut "$3"; then
    _ptyd="${traced:+set -x}"
    @printf '\e]7770;%s;incomplete\a' "$1" >&0
    @unset _ptyd_k
    @return
  else
    _ptyd="{ $first"'@eval '"${(q)3};} always { $end;}"
  fi
  @print -Pv _ptyd_t '%D{%s%6.}'
  @printf '\e]7770;%s;\a' "$1" >&0
}
_ptyd_end() {
  @local code="$?" now cwd="${PWD-}"; @setopt localoptions noxtrace noallexport
  [[ $code == 0 && ${TRY_BLOCK_INTERRUPT-} == 1 ]] && code=130
  [[ $code == 0 && ${TRY_BLOCK_ERROR-} == 1 ]] && code=1
  if [[ -n ${_ptyd_k-} ]]; then
    [[ $cwd == *[[:cntrl:]]* || ${#cwd} -gt 1000 ]] && cwd=
    @print -Pv now '%D{%s%6.}'
    @printf '\e]7770;%s;%s;%s;%s;%s\a' "$_ptyd_k" "$code" "$_ptyd_t" "$now" "$cwd" >&0
    @unset _ptyd _ptyd_k _ptyd_t
  fi
  [[ -o errexit ]] || @return "$code"
}
_ptyd_return() { @return "$1"; }
_ptyd_parses() {
  @setopt localoptions noshortloops
  @eval '@return 0; while false; do'$'\n'"$1"$'\ndone'
}
_ptyd_is_cut() {
  @local error="$(_ptyd_parses "$1" 2>&1)"
  [[ -z $error || $1 == *\\ || $error != "$(_ptyd_parses "$1"$'\n\n' 2>&1)" ]]
}
_ptyd_history() { [[ $1 != *'7770;'*' _ptyd '* ]] && :; }
@typeset -gaU zshaddhistory_functions; zshaddhistory_functions+=(_ptyd_history)
@typeset -g +x _ptyd_v=VERSION
)sh";

std::string WithBuiltins(std::string_view script) {
  return absl::StrReplaceAll(ToAbsl(script), {{"@", "\\builtin "}, {"VERSION", kFunctionsVersion}});
}

// Plain words that open no block need no check, which would take bash longer than `true` does.
bool MayBeIncomplete(std::string_view text) {
  const auto is_plain = [](unsigned char byte) {
    return absl::ascii_isalnum(byte) ||
           std::string_view(" _./=:,+-~*").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  if (!std::ranges::all_of(text, is_plain)) return true;
  constexpr std::array kOpeners = {"case", "coproc", "for",   "function",
                                   "if",   "select", "until", "while"};
  const std::vector<std::string> words = absl::StrSplit(ToAbsl(text), ' ');
  return std::ranges::find_first_of(words, kOpeners) != words.end();
}

// A comma would end the read.
std::string QuotedForShell(std::string_view text) {
  std::string quoted = "$'";
  for (const char byte : text) {
    if (byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != ',') {
      quoted += byte;
    } else {
      absl::StrAppend(&quoted, "\\x", absl::Hex(static_cast<unsigned char>(byte), absl::kZeroPad2));
    }
  }
  return quoted + "'";
}

}  // namespace

std::optional<ShellKind> ShellKindOf(std::string_view program) {
  // Such as bash-static and zsh-5.9.
  const std::string_view name = program.substr(0, program.find_first_of("-0123456789"));
  if (name == "bash") return ShellKind::kBash;
  if (name == "zsh") return ShellKind::kZsh;
  return std::nullopt;
}

std::string ReadingLine(ShellKind kind, std::string_view ready_token) {
  const std::string mark = absl::StrReplaceAll(kReadyMark, {{"TOKEN", ToAbsl(ready_token)}});
  const std::string arguments = kind == ShellKind::kBash ? absl::StrCat("-p$'", mark, " _ptyd_k")
                                                         : absl::StrCat("$'_ptyd_k?", mark);
  return absl::StrReplaceAll(WithBuiltins(kReadingLine), {{"ARGUMENTS", arguments}});
}

bool HasFunctions(std::string_view ready_fields) { return ready_fields == kFunctionsVersion; }

std::string EncodeForShell(ShellKind kind, const CommandToSend& command) {
  std::string encoded = command.key.end_token + " ";
  if (command.define_functions) {
    const char* functions = kind == ShellKind::kBash ? kBashFunctions : kZshFunctions;
    absl::StrAppend(&encoded, "\\builtin eval ", QuotedForShell(WithBuiltins(functions)), ";");
  }
  // The && keeps `set -e` out of the function. zsh undoes a `set +x` that is in one.
  absl::StrAppend(&encoded, "_ptyd_begin ", command.key.begin_token, " ", command.last_status, " ",
                  QuotedForShell(command.text), " ", QuotedForShell(command.banner),
                  MayBeIncomplete(command.text) ? " 1" : " 0", "&&:;\\builtin set +x,");
  return encoded;
}

}  // namespace ptyd::client
