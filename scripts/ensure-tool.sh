#!/bin/sh
# Usage: scripts/ensure-tool.sh PROGRAM...
#
# Makes each program, such as redis-server or valkey-server, available to the tests. One that is not on PATH is
# unpacked under .tools from conda-forge or Debian, where the package has the program's name. It needs no root and
# installs nothing elsewhere.
set -eu

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools

# launcher NAME FILE [LIBRARY_PATH] writes .tools/bin/NAME, and keeps it only if the program runs.
launcher() {
	mkdir -p "$tools/bin"
	{
		echo '#!/bin/sh'
		[ -z "${3:-}" ] || echo "export LD_LIBRARY_PATH=\"$3\""
		echo "exec \"$2\" \"\$@\""
	} >"$tools/bin/$1"
	chmod +x "$tools/bin/$1"
	"$tools/bin/$1" --version || { rm "$tools/bin/$1"; return 1; }
}

from_conda_forge() {
	for conda in micromamba mamba conda; do
		command -v "$conda" >/dev/null || continue
		"$conda" create --yes --quiet --prefix "$tools/conda/$1" --override-channels --channel conda-forge "$1" &&
			launcher "$1" "$tools/conda/$1/bin/$1" && return
	done
	return 1
}

# Package lists of its own let apt work without root, and in a fresh container that has none.
from_debian() {
	command -v apt-get >/dev/null || return 1
	root=$tools/debian
	mkdir -p "$root/lists/partial" "$root/cache/archives/partial"
	apt="apt-get -qq -y -o Dir::State::Lists=$root/lists -o Dir::Cache=$root/cache -o Debug::NoLocking=1"
	$apt update && $apt install --download-only --no-install-recommends "$1" || return 1
	for package in "$root"/cache/archives/*.deb; do
		dpkg-deb --extract "$package" "$root/files" || return 1
	done
	rm -rf "$root/lists" "$root/cache"
	libraries=$(printf '%s:' "$root"/files/usr/lib/*-linux-* "$root"/files/lib/*-linux-*)
	launcher "$1" "$root/files/usr/bin/$1" "${libraries%:}"
}

for name in "$@"; do
	if command -v "$name" >/dev/null || "$tools/bin/$name" --version >/dev/null 2>&1; then
		continue
	fi
	echo "fetching $name into $tools" >&2
	from_conda_forge "$name" || from_debian "$name" || {
		cat >&2 <<END
Could not get $name from conda-forge or Debian. Put it on PATH in one of these ways, then run this again:
  Debian, Ubuntu   sudo apt-get install $name
  macOS            brew install ${name%-server}
  Fedora           sudo dnf install ${name%-server}
  anywhere         install micromamba (https://mamba.readthedocs.io), which this script then uses
END
		exit 1
	}
done
