#!/bin/sh
# Install the programs that some tests check exports with, where apt has them. Those tests skip without them.
missing=""
for pair in chromium:chromium firefox-esr:firefox-esr mkvmerge:mkvtoolnix x264:x264; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
[ -z "$missing" ] && exit 0

[ "$(id -u)" = 0 ] || sudo="sudo -n"
if command -v apt-get >/dev/null && $sudo apt-get update -qq; then
    for package in $missing; do
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$package" >/dev/null ||
            echo "Could not install $package; the tests that need it will be skipped." >&2
    done
else
    echo "Not installed:$missing. The tests that need them will be skipped." >&2
fi
