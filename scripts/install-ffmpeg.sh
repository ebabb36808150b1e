#!/bin/sh
# Install ffmpeg with the system's package manager, unless it is there already.
command -v ffmpeg >/dev/null && exit 0

[ "$(id -u)" = 0 ] || sudo="sudo -n"
if command -v apt-get >/dev/null; then
    $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq ffmpeg >/dev/null
elif command -v brew >/dev/null; then
    brew install ffmpeg
fi

command -v ffmpeg >/dev/null && exit 0
echo "Could not install ffmpeg, which writes the clips. Install version 5.1 or newer and run make again:" >&2
echo "  sudo apt install ffmpeg | brew install ffmpeg | winget install ffmpeg | https://ffmpeg.org/download.html" >&2
exit 1
