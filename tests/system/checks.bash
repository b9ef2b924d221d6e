# shellcheck shell=bash
# What the scenarios assert with.

fail() {
    echo "$*" >&2
    exit 1
}

# says TEXT COMMAND...: the command succeeds and prints TEXT.
says() {
    local output
    output=$("${@:2}" 2>&1) || fail "${*:2} failed: $output"
    [[ $output == *"$1"* ]] || fail "${*:2}: wanted '$1', got: $output"
}

# refuses TEXT COMMAND...: the command fails and prints TEXT.
refuses() {
    local output
    ! output=$("${@:2}" 2>&1) || fail "${*:2} succeeded: $output"
    [[ $output == *"$1"* ]] || fail "${*:2}: wanted '$1', got: $output"
}

trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
