# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Bash completion for twheel. Commands and options come from its --help.

_twheel()
{
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local before=" ${COMP_WORDS[*]:0:COMP_CWORD} " command=${COMP_WORDS[1]} choices=(-W '')

	if [ "$COMP_CWORD" = 1 ]; then
		choices=(-W "$("$1" --help | awk '$1 == "twheel" { print $2 }') --version")
	elif [ "$previous" = -- ]; then
		choices=(-c)
	elif [[ $previous =~ ^(-o|--dump|--restore)$ || $before == *' -- '* ]]; then
		choices=(-f)
		compopt -o filenames 2>/dev/null
	elif [ "$previous" = --clock ]; then
		choices=(-W 'monotonic boottime realtime manual')
	elif [ "$previous" = --owner ]; then
		choices=(-u)
	elif [[ $word == -* ]]; then
		choices=(-W "$("$1" --help | grep -F "twheel $command " | grep -oE -- '--?[a-z][a-z-]*')")
	elif [[ $COMP_CWORD == 2 && $command != create && $command != list ]]; then
		choices=(-W "$(compgen -G '/dev/twheel-*' | sed -n 's|^/dev/twheel-\([-_[:alnum:]]*\)$|\1|p')")
	fi
	mapfile -t COMPREPLY < <(compgen "${choices[@]}" -- "$word")
}

complete -F _twheel twheel
