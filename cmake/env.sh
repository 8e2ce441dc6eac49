# shellcheck shell=bash
# Source this from bash or zsh, to use the installation that it is part of.
assay_prefix=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")/../.." && pwd)

export ASSAY_ROOT="$assay_prefix"
export PATH="$assay_prefix/bin:$PATH"
export CMAKE_PREFIX_PATH="$assay_prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
unset assay_prefix
