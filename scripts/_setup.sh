# Sourced by the other scripts, from the top of the checkout.

PYTHON=${PYTHON:-python3}

# Installs those of the named Debian packages that are missing.
apt_install() {
  local missing=() package sudo=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. If a step fails, install the equivalents of: $*" >&2
    return
  fi
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -eq 0 ] && return
  [ "$(id -u)" -eq 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Makes a virtual environment in $1, unless a working one is there.
make_venv() {
  "$1/bin/python" -m pip --version >/dev/null 2>&1 && return
  if ! "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "pavctl needs Python 3.11 or newer. Name one: PYTHON=python3.11 $0" >&2
    exit 2
  fi
  "$PYTHON" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  "$PYTHON" -m venv --clear "$1"
}
