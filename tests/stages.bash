# shellcheck shell=bash
# Runs the stages of a long check. One that fails does not stop the rest, and each one's time is shown at the end.

stages=$(mktemp -d)
touch "$stages"/{times,failed}

# stage NAME COMMAND...
stage() {
    local start=$SECONDS outcome=ok
    "${@:2}" || { outcome=FAILED && echo "$1" >> "$stages/failed"; }
    printf '%5d s  %-6s  %s\n' $((SECONDS - start)) $outcome "$1" >> "$stages/times"
}

# The same for a stage beside others. Its output comes at the end.
quiet_stage() {
    stage "$@" > "$stages/$1.log" 2>&1
}

# Waits for all stages, and fails if any did.
finish_stages() {
    wait
    find "$stages" -name '*.log' -exec cat {} +
    cat "$stages/times"
    printf '%5d s  in all\n' $SECONDS
    local failed
    failed=$(cat "$stages/failed")
    rm -r "$stages"
    [ -z "$failed" ]
}
