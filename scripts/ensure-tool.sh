#!/bin/sh
# Usage: scripts/ensure-tool.sh PROGRAM...
#
# Makes each program, such as redis-server, chromium or npm, available to the checks. One that is not on PATH is
# unpacked under .tools from conda-forge or Debian. It needs no root and installs nothing elsewhere.
set -eu

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools

runs() {
	case $1 in
	*/helm | */ko | */weed) "$1" version ;;
	*) "$1" --version ;;
	esac
}

# launcher NAME FILE [VARIABLES] writes .tools/bin/NAME, and keeps it only if the program runs.
launcher() {
	mkdir -p "$tools/bin"
	{
		echo '#!/bin/sh'
		[ -z "${3:-}" ] || echo "export $3"
		echo "exec \"$2\" \"\$@\""
	} >"$tools/bin/$1"
	chmod +x "$tools/bin/$1"
	runs "$tools/bin/$1" || { rm "$tools/bin/$1"; return 1; }
}

from_conda_forge() {
	case $1 in
	chromium | firefox-esr) return 1 ;;
	npm) package=nodejs ;;
	dotnet) package=dotnet-sdk ;;
	duckdb) package=duckdb-cli ;;
	weed) package=seaweedfs ;;
	bwrap) package=bubblewrap ;;
	redis-cli) package=redis-server ;;
	helm) package=kubernetes-helm ;;
	kube-*) package=kubernetes-server ;;
	*) package=$1 ;;
	esac
	bin=$tools/conda/$package/bin
	settings=
	if [ "$1" = dotnet ]; then # It would report its use and look for updates, and the system may have no ICU.
		bin=$tools/conda/$package/lib/dotnet
		settings="DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_NOLOGO=1"
		settings="$settings DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=0"
		settings="$settings DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 "
	fi
	settings="${settings}PATH=\"$bin:\$PATH\""
	[ -x "$bin/$1" ] && launcher "$1" "$bin/$1" "$settings" && return
	for conda in micromamba mamba conda; do
		command -v "$conda" >/dev/null || continue
		"$conda" create --yes --quiet --prefix "$tools/conda/$package" \
			--override-channels --channel conda-forge "$package" &&
			launcher "$1" "$bin/$1" "$settings" && return
	done
	return 1
}

# Package lists of its own let apt work without root, and in a fresh container that has none.
from_debian() {
	command -v apt-get >/dev/null || return 1
	root=$tools/debian
	mkdir -p "$root/lists/partial" "$root/cache/archives/partial"
	apt="apt-get -qq -y -o Dir::State::Lists=$root/lists -o Dir::Cache=$root/cache -o Debug::NoLocking=1"
	case $1 in
	redis-cli) package=redis-tools ;;
	bwrap) package=bubblewrap ;;
	*) package=$1 ;;
	esac
	$apt update && $apt install --download-only --no-install-recommends "$package" || return 1
	for package in "$root"/cache/archives/*.deb; do
		dpkg-deb --extract "$package" "$root/files" || return 1
	done
	rm -rf "$root/lists" "$root/cache"
	libraries=$(printf '%s:' "$root"/files/usr/lib/*-linux-* "$root"/files/lib/*-linux-*)
	if [ "$1" != chromium ] && [ "$1" != firefox-esr ]; then
		launcher "$1" "$root/files/usr/bin/$1" "LD_LIBRARY_PATH=\"${libraries%:}\""
		return
	fi
	# Debian's own launcher looks in /usr. A browser also needs a font, and the system may have none.
	echo "<fontconfig><dir>$root/files/usr/share/fonts</dir><dir>/usr/share/fonts</dir>
<cachedir>$root/font-cache</cachedir></fontconfig>" >"$root/fonts.conf"
	libraries=$libraries$(printf '%s:' "$root"/files/usr/lib/*-linux-*/pulseaudio)
	launcher "$1" "$root/files/usr/lib/$1/$1" \
		"LD_LIBRARY_PATH=\"${libraries%:}\" FONTCONFIG_FILE=\"$root/fonts.conf\""
}

for name in "$@"; do
	if command -v "$name" >/dev/null || runs "$tools/bin/$name" >/dev/null 2>&1; then
		continue
	fi
	echo "fetching $name into $tools" >&2
	from_conda_forge "$name" || from_debian "$name" || {
		cat >&2 <<END
Could not get $name from conda-forge or Debian. Put it on PATH in one of these ways, then run this again:
  anywhere         install micromamba (https://mamba.readthedocs.io), which this script then uses
  Debian, Ubuntu   sudo apt-get install $name
  macOS            brew install ${name%-server}
  Fedora           sudo dnf install ${name%-server}
END
		exit 1
	}
done
