# For scripts that are lists of checks. ANYROC_TEST_ONLY is a regular expression for the names of those to run.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failures=()

# check NAME [PROGRAM...]: runs the function of that name in an empty folder, if the programs are there.
check() {
    local name=$1 program status
    [[ $name =~ ${ANYROC_TEST_ONLY:-} ]] || return 0
    for program in "${@:2}"; do
        command -v "$program" > /dev/null || { echo "skipped for want of $program: $name" && return; }
    done
    SECONDS=0
    (cd "$(mktemp -d -p "$scratch")" && set -ex && "$name") > "$scratch/log" 2>&1
    status=$?
    [ "$status" = 0 ] && echo "ok      $name ($SECONDS s)" && return
    printf 'FAILED  %s\n%s\n' "$name" "$(tail -n 40 "$scratch/log")"
    failures+=("$name")
}

# refuses TEXT COMMAND...: the command fails, and says why.
refuses() {
    if "${@:2}" > said 2>&1; then return 1; fi
    grep -F -- "$1" said
}

finish() {
    echo "${#failures[@]} checks failed" "${failures[@]}"
    [ "${#failures[@]}" = 0 ]
}
