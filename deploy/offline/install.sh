#!/usr/bin/env bash
# Installs or upgrades Passerby as a service from this folder, without a network. The config and the data are kept.
# With a PREFIX, it only installs the program and the models there, and needs no root.
set -euo pipefail
prefix=$(realpath -m "${1:-/opt/passerby}")
python=${PYTHON:-python3}
cd "$(dirname "$0")"
umask 022

fail() { echo "install.sh: $*" >&2; exit 2; }

[ $# -gt 0 ] || [ "$(id -u)" = 0 ] || fail "run this as root, or name a folder to install in"
sha256sum --check --quiet SHA256SUMS || fail "this copy of the bundle is damaged"
here=$("$python" -c 'import platform, sys; print(platform.machine(), "Python %d.%d" % sys.version_info[:2])')
[ "$here" = "$(cat platform)" ] || fail "the bundle is for $(cat platform), and this is $here"

# Debian's Python lacks ensurepip, so pip comes from the bundle.
"$python" -m venv --without-pip "$prefix"
pip=(wheels/pip-*.whl)
"$prefix/bin/python" "${pip[0]}/pip" install --quiet --disable-pip-version-check --no-index --force-reinstall wheels/*.whl
install -D --mode 644 --target-directory "$prefix/models" models/*
if [ $# -gt 0 ]; then
    echo "Run $prefix/bin/passerby with PASSERBY_MODELS=$prefix/models"
    exit
fi

install -D --mode 644 sysusers.conf /etc/sysusers.d/passerby.conf
systemd-sysusers passerby.conf
install --directory --owner passerby --group passerby --mode 750 /etc/passerby
[ -e /etc/passerby/site.yaml ] || install --owner passerby --group passerby --mode 600 site.yaml /etc/passerby
[ -e /etc/default/passerby ] || install -D --mode 600 /dev/null /etc/default/passerby
install --mode 644 passerby.service /etc/systemd/system
ln --symbolic --force "$prefix/bin/passerby" /usr/local/bin/passerby
systemctl daemon-reload
systemctl enable passerby
systemctl restart passerby
echo "For the web page's link: sudo -u passerby passerby login /etc/passerby/site.yaml"
