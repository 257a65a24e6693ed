# Puts the programs that CI needs on PATH, and installs those that are missing. Source it.
# shellcheck shell=bash

packages=(golangci-lint=2.12.2 duckdb-cli=1.5.1 temporalio-cli=1.7.0 seaweedfs=4.18)
# Each list of packages has its own folder, so a changed list is installed afresh.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/cleave-ci/$(cksum <<<"${packages[*]}" | cut -d' ' -f1)
if [[ ! -e $tools/installed ]]; then
	rm -rf "$tools"
	micromamba create -qy -p "$tools" -c conda-forge "${packages[@]}"
	touch "$tools/installed"
fi
export PATH=$tools/bin:$PATH

missing=()
for program in chromium zip curl; do
	command -v "$program" >/dev/null || missing+=("$program")
done
if ((${#missing[@]})); then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${missing[@]}"
fi
