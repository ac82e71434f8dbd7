# shellcheck shell=bash
# Each program knows its own commands and flags. Where it offers none, Bash offers files.
_punctuate() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _punctuate punctuate punctuate-{camera,colony,executor}
