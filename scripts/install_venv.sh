#!/bin/sh
# install_venv.sh FOLDER REQUIREMENT...: makes FOLDER a Python environment with these packages.
#
# FOLDER/packages links to its site-packages. The link is made last, so an interrupted install is
# started again, and so is one that was made for other requirements.
set -eu
folder=$1
shift

mkdir -p "$(dirname "$folder")"
exec 9>"$folder.lock"
flock 9
if [ -d "$folder/packages" ] && [ "$(cat "$folder/requirements")" = "$*" ]; then
    exit
fi

echo "Installing $* into $folder" >&2
"${PYTHON:-python3}" -m venv --clear "$folder"
"$folder/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "$@"
echo "$*" >"$folder/requirements"
ln -s "$("$folder/bin/python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')" "$folder/packages"
