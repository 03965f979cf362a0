# shellcheck shell=bash
# What the project needs from the system, by purpose, as Debian names it.

packages_for() {
    case $1 in
    build)
        echo bazel-bootstrap bazel-platforms bazel-skylib bazel-rules-cc bazel-rules-java \
            gcc g++ binutils libc6-dev librocksdb-dev libgrpc-dev libprotobuf-c-dev \
            protobuf-c-compiler libssl-dev libsodium-dev libzstd-dev libmicrohttpd-dev tzdata \
            zlib1g-dev libsnappy-dev libpcre2-dev libjansson-dev libutf8proc-dev libyajl-dev make \
            libgnutls28-dev libarchive-dev libexpat1-dev
        ;;
    package) echo dpkg-dev xz-utils ;;
    wheel) echo python3 python3-setuptools python3-wheel ;;
    python) echo python3-pandas ;;
    inference) echo python3-onnx ;;
    test-package) echo debootstrap slirp4netns util-linux mount iproute2 git ;;
    test)
        echo libcriterion-dev pkg-config python3 python3-grpcio util-linux mount iproute2 openssl \
            python3-prometheus-client etcd-server libcurl4-openssl-dev prometheus python3-snappy \
            influxdb influxdb-client python3-influxdb chromium chromium-driver python3-selenium \
            protobuf-compiler python3-protobuf python3-cryptography python3-nacl python3-zstandard \
            abigail-tools groff-base time valgrind prometheus-node-exporter python3-pandas \
            python3-setuptools python3-wheel python3-onnx libonnx-testdata curl
        ;;
    deploy)
        echo podman podman-compose runc netavark aardvark-dns iptables iproute2 util-linux \
            debootstrap python3
        ;;
    fuzz) echo clang libclang-rt-dev llvm ;;
    coverage) echo gcovr ;;
    bench) echo python3 etcd-server libcurl4-openssl-dev ;;
    firmware) echo gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm make xz-utils ;;
    peers) echo victoria-metrics clickhouse-server curl ;;
    live) echo victoria-metrics prometheus-node-exporter python3-snappy ;;
    lint)
        echo libcriterion-dev libcurl4-openssl-dev libmbedtls-dev clang-format clang-tidy shellcheck \
            python3-flake8 python3-mypy python3-numpy git eslint node-typescript \
            protobuf-compiler python3-cryptography python3-nacl python3-zstandard
        ;;
    esac
}

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }
is_debian() { [[ -r /etc/os-release ]] && grep -qx 'ID=debian' /etc/os-release; }

# Elsewhere packages have other names, so this only looks for the tools and the headers.
check_other_system() {
    local headers=(rocksdb/c.h grpc/grpc.h protobuf-c/protobuf-c.h openssl/evp.h sodium.h zstd.h
        microhttpd.h gnutls/gnutls.h zlib.h snappy-c.h pcre2posix.h jansson.h utf8proc.h yajl/yajl_gen.h
        archive.h expat.h)
    local missing=() name
    [[ $* =~ ^build( package| wheel)?$ ]] || headers+=(criterion/criterion.h)
    for name in bazel cc make protoc-c; do
        command -v "$name" >/dev/null || missing+=("$name")
    done
    for name in "${headers[@]}"; do
        echo "#include <$name>" | cc -E - >/dev/null 2>&1 || missing+=("<$name>")
    done
    ((${#missing[@]} > 0)) || return 0
    cat >&2 <<EOF
Missing: ${missing[*]}
./dev could not install these with apt. Install Bazelisk (or Bazel 4.2 to 6), a C and a C++
compiler, make, tzdata, and the development files of RocksDB, gRPC, protobuf-c, OpenSSL 3, libsodium, zstd,
zlib, Snappy, PCRE2, Jansson, YAJL, utf8proc, libarchive, Expat, GnuTLS and libmicrohttpd; for the tests also Criterion, libcurl and the programs below.
Debian calls them all:
$(for name in "$@"; do packages_for "$name"; done)
EOF
    exit 1
}

# Debian starts and enables a server when it installs it, but the tests and benchmarks run their
# own. After the service's name comes the command that gives root's rights, if one is needed.
disable_service() {
    local service=$1
    shift
    if [[ -d /run/systemd/system ]]; then
        "$@" systemctl disable --now --quiet "$service.service"
    else
        "$@" update-rc.d "$service" disable && "$@" service "$service" stop
    fi >&2 || echo "The system's $service service may still be running; ./dev does not use it." >&2
}

# A caller may add to these.
apt_options=()

need_packages() {
    has_apt || { check_other_system "$@"; return; }
    local missing=() offered=() absent=() as=() purpose package
    for purpose in "$@"; do
        for package in $(packages_for "$purpose"); do
            [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
                missing+=("$package")
        done
    done
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || {
            echo "As root, run: apt-get install ${missing[*]}" >&2
            exit 1
        }
        as=(sudo)
    fi
    "${as[@]}" apt-get update -qq >&2
    for package in "${missing[@]}"; do
        if [[ -n $(apt-cache madison "$package") ]]; then offered+=("$package"); else absent+=("$package"); fi
    done
    if ((${#offered[@]} > 0)); then
        echo "Installing: ${offered[*]}" >&2
        "${as[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "${apt_options[@]}" "${offered[@]}" \
            </dev/null >/dev/null
    fi
    if ((${#absent[@]} > 0)); then
        echo "This system's apt does not offer: ${absent[*]}" >&2
        check_other_system "$@"
    fi
    for package in "${offered[@]}"; do
        case $package in
        etcd-server) disable_service etcd "${as[@]}" ;;
        victoria-metrics | clickhouse-server | influxdb | prometheus | prometheus-node-exporter)
            disable_service "$package" "${as[@]}"
            ;;
        esac
    done
}
