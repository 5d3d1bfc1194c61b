# Fish's completion of git hands `git cairn` over to that of `git-cairn`.
function __git_cairn_complete
    set -l typed (string replace -r '^.*?cairn' cairn -- (commandline -cp))
    env COMP_WORDS="$typed" COMP_CWORD=(commandline -t) _GIT_CAIRN_COMPLETE=fish_complete git cairn 2>/dev/null |
        string replace -rf '^plain,' ''
end
complete -c git -n '__fish_seen_subcommand_from cairn' -f -a '(__git_cairn_complete)'
