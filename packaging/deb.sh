#!/usr/bin/env bash
# Builds a .deb from a finished build, beside it, and prints its path.
# Usage: deb.sh BUILD_FOLDER
set -euo pipefail
build=$(realpath "$1")
version=$("$build/shell/docfold" --version | cut -d ' ' -f 2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/docfold

meson install -C "$build" --no-rebuild --quiet --strip --destdir "$work/staged"
installed=$(dirname "$(dirname "$(find "$work/staged" -type f -path '*/bin/docfold')")")
mkdir -p "$root/DEBIAN"
mv "$installed" "$root/usr"
find "$root" -name docfold.pc -exec sed -i 's|^prefix=.*|prefix=/usr|' {} +

cd "$work"
touch debian/control
# GCC 16's libstdc++ may belong to no package.
depends=$(find "$root" -type f \( -name docfold -o -name 'libdocfold.so.*' \) \
  -exec dpkg-shlibdeps --ignore-missing-info --warnings=0 -O {} +)
cat >"$root/DEBIAN/control" <<END
Package: docfold
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The docfold authors
Section: database
Priority: optional
Depends: ${depends#*=}, tzdata
Description: embedded document store with built-in map-reduce
 The docfold program, its shared and static libraries, and their headers.
END
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
package=$build/docfold_${version}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group -Zzstd --build "$root" "$package" >&2
echo "$package"
