# Zsh's completion of git calls _git-cairn for `git cairn`; the one that comes with git calls _git_cairn.
_git-cairn() {
    local kind word description
    local -a found
    env COMP_WORDS="${words[*]}" COMP_CWORD=$((CURRENT - 1)) _GIT_CAIRN_COMPLETE=zsh_complete git cairn 2>/dev/null |
        while read -r kind && read -r word && read -r description; do
            [[ $kind == plain ]] && found+=("${word}:${description#_}")
        done
    if (( ${#found} )); then _describe 'git cairn' found; else _files; fi
}
_git_cairn() {
    emulate -L zsh
    local typed="cairn ${LBUFFER#*cairn }"
    compadd -- ${(f)"$(env COMP_WORDS="$typed" COMP_CWORD=$(( ${#${(z):-${typed}x}} - 1 )) \
        _GIT_CAIRN_COMPLETE=bash_complete git cairn 2>/dev/null | sed -n 's/^plain,//p')"}
}
zstyle ':completion:*:*:git:*' user-commands cairn:'project memory kept in git'
