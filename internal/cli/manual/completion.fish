# Completion of spark-submit and firesteel for fish.

# All that follows the job's file belongs to the job.
function __spark_submit_takes_flags
    set -l value false
    for word in (commandline -opc)[2..]
        if $value
            set value false
        else if contains -- $word $__spark_submit_valued
            set value true
        else if not string match -qr -- '^(-|run-example$)' $word
            return 1
        end
    end
end

function __spark_submit_list
    set -l parts (commandline -ct | string replace -r -- '^--[a-z-]+=' '' | string match -r -- '^(.*,|)(.*)$')
    for path in (__fish_complete_path "$parts[3]")
        printf '%s%s\n' "$parts[2]" $path
    end
end

complete -c spark-submit -c firesteel -e
set -g __spark_submit_valued
# FLAGS
