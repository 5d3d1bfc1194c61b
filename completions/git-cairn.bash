# Git's own completion calls _git_cairn for `git cairn`.
_git_cairn() {
    local line first=0 typed
    while [ "$first" -lt "$COMP_CWORD" ] && [ "${COMP_WORDS[first]}" != cairn ]; do first=$((first + 1)); done
    typed="${COMP_WORDS[*]:first:COMP_CWORD-first+1}"
    COMPREPLY=()
    while IFS= read -r line; do
        case $line in plain,*) COMPREPLY+=("${line#plain,} ") ;; esac
    done < <(env COMP_WORDS="$typed" COMP_CWORD=$((COMP_CWORD - first)) _GIT_CAIRN_COMPLETE=bash_complete git cairn 2>/dev/null)
}
