#!/usr/bin/env bash
# Makes a folder that installs Passerby, with its models, on a machine without internet.
# Run it where the processor type, the Python version and the Linux release match that machine's.
set -euo pipefail
bundle=$(realpath -m "${1:?usage: bundle.sh FOLDER}")
python=${PYTHON:-python3}
cd "$(dirname "$0")/../.."

tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
mkdir "$bundle" "$bundle/wheels" "$bundle/models"
"$python" -m venv "$tools"
"$tools/bin/pip" install --quiet uv

"$tools/bin/uv" export --quiet --frozen --no-dev --extra cluster --no-emit-project --output-file "$tools/locked.txt"
"$tools/bin/pip" download --quiet --no-deps --only-binary :all: --requirement "$tools/locked.txt" --dest "$bundle/wheels"
"$tools/bin/pip" download --quiet --dest "$bundle/wheels" pip
"$tools/bin/pip" wheel --quiet --no-deps --wheel-dir "$bundle/wheels" .

# This also proves that the wheels are enough.
"$tools/bin/pip" install --quiet --no-index --no-compile "$bundle"/wheels/*.whl
"$tools/bin/passerby" models fetch | while read -r model; do
    cp "${model%.*}".* "$bundle/models"
done

cp deploy/offline/install.sh deploy/systemd/* "$bundle"
cd "$bundle"
"$python" -c 'import platform, sys; print(platform.machine(), "Python %d.%d" % sys.version_info[:2])' > platform
sha256sum -- wheels/* models/* passerby.service sysusers.conf site.yaml platform > SHA256SUMS
echo "Copy $bundle to the other machine, and run its install.sh as root."
