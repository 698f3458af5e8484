# Completion for ptyctl, which knows its own commands, options and sessions.

function __ptyctl_complete
    set -l current (commandline --current-token --cut-at-cursor)
    set -l words (commandline --current-process --tokenize --cut-at-cursor) "$current"
    set -l answer (ptyctl complete -- $words[2..] 2>/dev/null)
    switch "$answer[1]"
        case :files
            __fish_complete_path "$current"
        case :directories
            __fish_complete_directories "$current"
        case :hosts
            __fish_complete_user_at_hosts
        case ':command *'
            set -l first (math (string split ' ' $answer[1])[2] + 1)
            set -l before $words[$first..]
            set -e before[-1]
            complete --do-complete (string join ' ' -- (string escape -- $before) "$current")
        case '*'
            string join \n -- $answer
    end
end

complete --command ptyctl --no-files --arguments '(__ptyctl_complete)'
