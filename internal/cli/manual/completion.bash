# Completion of spark-submit and firesteel for bash. The bash 3.2 of macOS has no
# compopt, and so adds a space or offers files in a few places where later ones do not.

_spark_submit() {
	# Each row is a flag, what follows it, and the words to offer.
	local rows=(
# FLAGS
	)
	# COMP_WORDS is split at each = and : as well, so join again what the line has together.
	local line=${COMP_LINE:0:COMP_POINT} words=() word i
	for ((i = 0; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
			words+=("")
			line=${line#"${line%%[![:space:]]*}"}
		fi
		words[${#words[@]} - 1]+=${line:0:${#word}}
		line=${line:${#word}}
	done
	local current=${words[${#words[@]} - 1]} kind=flag offers='' row name
	for ((i = 1; i < ${#words[@]}; i++)); do
		word=${words[i]}
		if ((i == ${#words[@]} - 1)); then
			[[ $kind == flag && $word == --*=* ]] || break
			current=${word#*=} word=${word%%=*}
		elif [[ $kind != flag ]]; then
			kind=flag
			continue
		elif [[ $word != -* && $word != run-example ]]; then
			# All that follows the job's file belongs to the job.
			kind=file
			break
		fi
		for row in "${rows[@]}"; do
			[[ $row == "$word "* && $row != *' switch' ]] && read -r name kind offers <<<"$row"
		done
	done
	if [[ $kind == flag && $current == -* ]]; then
		kind=words offers=${rows[*]%% *}
	fi
	# The shell replaces only what follows the last = or :, which is $2.
	local typed=${current%"$2"}
	COMPREPLY=()
	if [[ $kind == words ]]; then
		compopt +o default 2>/dev/null
		for word in $offers; do
			[[ $word == "$current"* ]] || continue
			[[ $word == *[=/] ]] && compopt -o nospace 2>/dev/null
			COMPREPLY+=("${word#"$typed"}")
		done
		return 0
	fi
	# With no reply the shell completes a file by itself, but it does not know lists.
	[[ $kind == list && $2 == *,* ]] || return 0
	while IFS= read -r word; do
		printf -v row '%s,%q' "${2%,*}" "$word"
		[[ -d $word ]] && row+=/
		COMPREPLY+=("$row")
	done < <(compgen -f -- "${2##*,}")
	compopt -o nospace 2>/dev/null
}

complete -o default -F _spark_submit spark-submit firesteel
