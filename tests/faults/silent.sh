#!/usr/bin/env bash
# Usage: silent.sh COMMAND... passes if the command exits with status 0 and prints nothing.
said=$("$@" 2>&1)
status=$?
echo -n "$said"
[[ $status != 0 ]] && exit "$status"
[[ -z $said ]]
