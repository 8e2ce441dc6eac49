# shellcheck shell=bash
# Sourced by scripts/run and scripts/test: installs what is missing, and builds.
# It keeps to bash 3.2, which is what macOS has.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${ASSAY_BUILD:-$root/build}

say() { printf 'assay: %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null 2>&1; }
has_library() { has pkg-config && pkg-config --exists "$1"; }

has_parallel_hdf5() { has h5pcc || has h5pcc.openmpi || has h5pcc.mpich || [ -n "${HDF5_ROOT:-}" ]; }
has_blas() { has_library openblas || has_library flexiblas || [ -n "${MKLROOT:-}${BLA_VENDOR:-}" ] || [ "$(uname)" = Darwin ]; }
has_scalapack() {
    has_library scalapack || has_library scalapack-openmpi || has_library scalapack-mpich ||
        [ -n "${MKLROOT:-}${SCALAPACK_ROOT:-}" ] || compgen -G "${CONDA_PREFIX:-/usr/local}/lib/libscalapack.*" >/dev/null
}

# Prints the Debian packages of whatever cannot be found, however it was installed.
missing_packages() {
    { has "${CC:-cc}" && has "${CXX:-c++}" && has make; } || echo build-essential
    has cmake || echo cmake
    has pkg-config || echo pkg-config
    has mpicc || echo libopenmpi-dev
    has mpiexec || echo openmpi-bin
    has_parallel_hdf5 || echo libhdf5-openmpi-dev
    has_blas || echo libopenblas-openmp-dev
    has_scalapack || echo libscalapack-openmpi-dev
    has_library fftw3 || [ -n "${FFTW_ROOT:-}" ] || echo libfftw3-dev
    has_library hwloc || echo libhwloc-dev
    has_library jansson || echo libjansson-dev
    has_library cmocka || echo libcmocka-dev
    python3 -c 'import ensurepip' 2>/dev/null || echo python3-venv
}

explain_missing() {
    say "cannot install here, and these are missing (by their Debian names): $*"
    cat >&2 <<END

  On a cluster, load modules for a C compiler, CMake, MPI, parallel HDF5, OpenBLAS,
  ScaLAPACK, FFTW and CUDA ('module avail' lists them). Without root, and on macOS, conda-forge supplies everything:

      conda env create -f $root/environment.yml
      conda activate assay

  Then run this script again. docs/install.md has more.
END
    exit 3
}

apt_install() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    has apt-get || explain_missing "$@"
    if [ "$(id -u)" != 0 ]; then
        # Ask for a password only where there is someone to type it.
        { has sudo && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; } || explain_missing "$@"
        as_root=(sudo "${as_root[@]}")
    fi
    say "installing with apt: $*"
    "${as_root[@]}" apt-get update -qq >&2 || explain_missing "$@"
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >&2 || explain_missing "$@"
}

install_missing() {
    local packages
    packages=$(missing_packages)
    # shellcheck disable=SC2086 # one word for each package
    [ -z "$packages" ] || apt_install $packages
}

# Makes .venv, with the packages of a requirements file, and puts its python3 first on PATH.
use_python_packages() {
    local stamp
    stamp=$root/.venv/installed-$(cat "$1" "$root/scripts/requirements.txt" | cksum | cut -d ' ' -f 1)
    if [ ! -e "$stamp" ]; then
        say "installing into .venv: $(tr '\n' ' ' <"$1")"
        python3 -m venv --system-site-packages "$root/.venv"
        "$root/.venv/bin/python3" -m pip install --quiet --disable-pip-version-check -r "$1" >&2
        touch "$stamp"
    fi
    export PATH=$root/.venv/bin:$PATH
}

# The arguments go to CMake, which finds the GPU's architecture itself.
build_suite() {
    local log=$build/build.log
    mkdir -p "$build"
    say "building in $build"
    if ! { cmake -S "$root" -B "$build" "$@" && cmake --build "$build" -j "$(getconf _NPROCESSORS_ONLN)"; } >"$log" 2>&1; then
        tail -n 40 "$log" >&2
        say "the build failed; $log has all of it"
        exit 3
    fi
    if grep -q 'No CUDA toolkit' "$log" && nvidia-smi -L >/dev/null 2>&1; then
        say "there is an NVIDIA GPU, but no CUDA toolkit, so this build is for the CPU; see docs/install.md"
    fi
}
