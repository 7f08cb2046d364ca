#compdef spark-submit firesteel

# A word that ends in = or / is only the start of a value, and gets no space.
_spark_submit_words() {
	local found=1
	compadd -S '' -- ${(M)@:#*[=/]} && found=0
	compadd -- ${@:#*[=/]} && found=0
	return found
}

_spark_submit() {
	local -a flags=(
# FLAGS
	)
	# All that follows the job's file belongs to the job.
	_arguments -A '-*' $flags '*:file:_files'
}

# The script works both from fpath and when it is sourced.
if [[ $funcstack[1] == _spark-submit ]]; then
	_spark_submit "$@"
else
	compdef _spark_submit spark-submit firesteel
fi
