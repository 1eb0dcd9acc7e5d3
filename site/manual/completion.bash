# shellcheck shell=bash disable=SC2154
# Bash completion for mpicensus. The table _mpicensus_options follows this function: it maps each
# command to its options, as --name=VALUE.

_mpicensus() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[1]} choices='' name value
    ((COMP_CWORD > 2)) && [[ ${_mpicensus_options[$command ${COMP_WORDS[2]}]-} ]] &&
        command+=" ${COMP_WORDS[2]}"
    local options=${_mpicensus_options[${command:-none}]-}

    if ((COMP_CWORD == 1)) || [[ $before == help ]]; then
        for name in "${!_mpicensus_options[@]}"; do choices+=" ${name%% *}"; done
    elif [[ $options == *" $before="[!\ ]* ]]; then
        value=${options#*" $before="}
        value=${value%% *}
        [[ $value == *'|'* ]] && choices=${value//|/ }
    elif [[ $word == -* ]]; then
        for name in $options; do choices+=" ${name%%=*}"; done
    elif [[ $command == query ]]; then
        choices=$("$1" query --format csv 2>/dev/null | sed -E '1d; s/,.*//')
    elif ((COMP_CWORD == 2)); then
        for name in "${!_mpicensus_options[@]}"; do
            [[ $name == "$command "* ]] && choices+=" ${name#* }"
        done
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

complete -o default -F _mpicensus mpicensus
