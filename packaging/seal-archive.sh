#!/usr/bin/env bash
# Makes the static library that we install: one object, in which only the public API can be linked against. So a program
# can have its own Duktape or decimal library beside ours.
# Usage: seal-archive.sh CORE.a OUTPUT.a COMPILER
set -euo pipefail
object=${2%.a}.o
"$3" -r -nostdlib -o "$object" -Wl,--force-group-allocation,--whole-archive "$1" -Wl,--no-whole-archive -l:libbidgcc000.a
# GCC makes inline variables "unique", and those can be hidden only once they are weak.
mapfile -t weaken < <(nm "$object" | sed -n 's/.* u /--weaken-symbol=/p')
objcopy "${weaken[@]}" "$object"
objcopy --localize-hidden --wildcard --keep-global-symbol='docfold_*' --keep-global-symbol='_ZN7docfold*' \
  --keep-global-symbol='_ZNK7docfold*' --keep-global-symbol='_ZT[ISV]N7docfold*' "$object"
rm -f "$2"
ar rcs "$2" "$object"
