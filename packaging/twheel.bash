# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Bash completion for twheel. Commands and options come from its --help.

_twheel()
{
	local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices=''

	if [ "$COMP_CWORD" = 1 ]; then
		choices="$("$1" --help | awk '$1 == "twheel" { print $2 }') --version"
	elif [ "${COMP_WORDS[COMP_CWORD - 1]}" = --clock ]; then
		choices='monotonic boottime manual'
	elif [[ $word == -* ]]; then
		choices=$("$1" --help | grep -F "twheel $command " | grep -oE -- '--?[a-z-]+')
	elif [[ $COMP_CWORD == 2 && $command != create && $command != list ]]; then
		choices=$(compgen -G '/dev/twheel-*' | sed 's|^/dev/twheel-||')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -F _twheel twheel
