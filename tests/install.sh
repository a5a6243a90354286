# shellcheck shell=bash
# Installs what the tests and benchmarks need, where it is missing. Source it at the root of the
# checkout. Only Debian's packages go outside the target folder.

target="$(realpath -m "${CARGO_TARGET_DIR:-target}")"
tools="$target/tools"
# code-server comes last, because its folder holds a Node.js of its own.
export PATH="$tools/python/bin:$tools/cargo/bin:$PATH:$tools/code-server/bin"

fail() {
    echo "error: $1" >&2
    exit 1
}

# Runs the functions that the other arguments name, or without any all those that $1 lists.
run_parts() {
    local known="$1" parts=("${@:2}") part
    [ ${#parts[@]} -gt 0 ] || read -ra parts <<<"$known"
    for part in "${parts[@]}"; do
        [[ " $known " == *" $part "* ]] || fail "there is no part \`$part\`; choose from: $known"
    done
    for part in "${parts[@]}"; do
        echo "== $part"
        "$part"
    done
    echo "All passed: ${parts[*]}"
}

have() {
    command -v "$1" >/dev/null
}

need_debian_packages() {
    have apt-get || {
        echo "note: this is not Debian, so install these yourself: $*" >&2
        return
    }
    local missing=() package as_root=()
    for package in "$@"; do
        dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_nextest() {
    have cargo-nextest || cargo install --locked --root "$tools/cargo" cargo-nextest
}

need_python_checkers() {
    cmp -s tests/requirements.txt "$tools/python/requirements.txt" && return
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check -r tests/requirements.txt
    cp tests/requirements.txt "$tools/python/"
}

need_extension_packages() {
    have npm || need_debian_packages npm
    local folder=dap-adapter/vscode
    [ "$folder/node_modules/.package-lock.json" -nt "$folder/package-lock.json" ] ||
        npm --prefix "$folder" ci --no-audit --no-fund
}

need_code_server() {
    have code-server && return
    have micromamba || fail "the editor tests need code-server; put it or micromamba on the PATH"
    micromamba create --quiet --yes --prefix "$tools/code-server" --channel conda-forge code-server
}
