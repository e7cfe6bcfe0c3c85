#!/usr/bin/env bash
# Runs a command in a copy of this checkout, within a new and minimal root of a Debian release. That shows what the
# packages already on this machine would hide. It needs root.
# Usage: in-fresh-debian.sh CODENAME COMMAND...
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
mkdir "$root/docfold"
git ls-files -z | tar --null --files-from - --create | tar --extract --directory "$root/docfold"

# The mounts belong to a namespace of their own, and so end with the command.
# shellcheck disable=SC2016  # the inner shell expands these
unshare --mount sh -ec 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; exec chroot "$0" "$@"' "$root" \
  /usr/bin/env --ignore-environment --chdir=/docfold PATH=/usr/sbin:/usr/bin:/sbin:/bin ${proxy:+"http_proxy=$proxy"} \
  "${@:2}"
