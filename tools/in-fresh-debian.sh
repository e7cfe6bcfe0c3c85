#!/usr/bin/env bash
# Runs a command in a copy of this checkout, within a new and minimal root of a Debian release, plus GCC 16. That shows
# what the packages already on this machine would hide. It needs root, and micromamba.
# Usage: in-fresh-debian.sh CODENAME [NAME=VALUE...] COMMAND...
set -euo pipefail
cd "$(dirname "$0")/.."
release=$1
root=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

# The mirror and the proxy are those of this machine's apt.
# shellcheck disable=SC2016  # apt fills in the field
list_mirrors() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages'; }
[[ -n $(list_mirrors) ]] || apt-get update -qq
mirror=$(list_mirrors | sed -n 1p)
proxy=${http_proxy:-}
eval "$(apt-config shell proxy Acquire::http::Proxy)"
[[ -z $proxy ]] || export http_proxy=$proxy

echo "Making a root of Debian $release" >&2
debootstrap --variant=minbase "$release" "$root" "${mirror:?apt has no Debian mirror}" >"$root/debootstrap.log" ||
  { tail "$root/debootstrap.log" >&2 && exit 1; }
cp /etc/hosts "$root/etc/"

# These releases have no GCC 16, so it comes from conda-forge, and is pointed at Debian's headers and libraries.
micromamba create --quiet --yes --prefix "$root/opt/gcc" --override-channels --channel conda-forge --no-deps \
  {gcc_impl,gxx_impl,libgcc-devel,libstdcxx-devel}_linux-64=16 {binutils,ld}_impl_linux-64 libgcc=16 libstdcxx=16 >&2
printf '#!/bin/sh\nexec /opt/gcc/bin/x86_64-conda-linux-gnu-g++ --sysroot=/ "$@"\n' >"$root/usr/local/bin/c++"
chmod 755 "$root/usr/local/bin/c++"
echo /opt/gcc/lib >"$root/etc/ld.so.conf.d/00-gcc.conf"
chroot "$root" ldconfig

mkdir "$root/docfold"
git ls-files -z | tar --null --files-from - --create | tar --extract --directory "$root/docfold"

# The mounts belong to a namespace of their own, and so end with the command.
# shellcheck disable=SC2016  # the inner shell expands these
unshare --mount sh -ec 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; exec chroot "$0" "$@"' "$root" \
  /usr/bin/env --ignore-environment --chdir=/docfold PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
  ${proxy:+"http_proxy=$proxy"} "${@:2}"
