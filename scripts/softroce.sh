#!/bin/bash
# Runs the model driver against Linux Soft-RoCE and ibv_rc_pingpong, in two QEMU
# guests that are joined only to each other. Needs Debian on amd64, and Go.
#
# Usage: scripts/softroce.sh [CASE...]
#
# SOFTROCE_DIR is where the guests and the results go, and SOFTROCE_KERNEL is
# the kernel's metapackage. See docs/interop.md.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

repo=$(cd "$(dirname "$0")/.." && pwd)
dir=$(realpath -m "${SOFTROCE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/sendpath-softroce}")
kernel=${SOFTROCE_KERNEL:-linux-image-amd64}

# A case is the Go side's role and one of these.
declare -A settings=(
	[clean]="iters=500 size=4096 mtu=1024 wrap=0 loss=0"
	[wrap]="iters=500 size=4096 mtu=1024 wrap=1 loss=0"
	[loss]="iters=500 size=4096 mtu=1024 wrap=0 loss=2"
	[large]="iters=10 size=50001 mtu=256 wrap=1 loss=2"
)
all_cases=({client,server}-{clean,wrap,loss,large})

die() {
	echo "softroce.sh: $*" >&2
	exit 2
}

install_tools() {
	local package missing=() sudo=()
	for package in qemu-system-x86 tshark ibverbs-utils ibverbs-providers iproute2 kmod cpio xz-utils; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' $package 2>/dev/null) == installed ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || sudo=(sudo)
	echo "installing ${missing[*]}"
	"${sudo[@]}" apt-get -qq update
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# unpack puts a package's files in $dir/packages/NAME without installing it.
unpack() {
	local to=$dir/packages/$1
	[[ -d $to ]] && return
	echo "fetching $1"
	rm -rf "$to.part"
	mkdir -p "$to.part"
	(cd "$to.part" && apt-get -qq download "$1" && dpkg-deb -x ./*.deb . && rm ./*.deb)
	mv "$to.part" "$to"
}

# build_guest makes the kernel and the initramfs that both guests boot.
build_guest() {
	local root=$dir/root image release module programs provider libraries
	image=$(apt-cache depends "$kernel" | awk '$1 == "Depends:" && $2 ~ /^linux-image-/ { print $2; exit }')
	[[ $image ]] || die "$kernel is not a kernel metapackage that apt knows"
	release=${image#linux-image-}
	unpack "$image"
	unpack busybox-static
	image=$dir/packages/$image
	ln -sf "$image/boot/vmlinuz-$release" "$dir/vmlinuz"

	rm -rf "$root"
	mkdir -p "$root"/{bin,usr/bin,dev,proc,sys,modules}
	cp "$(find "$dir/packages/busybox-static" -path '*/bin/busybox')" "$root/bin"
	cp "$repo/scripts/softroce/init" "$root"
	(cd "$repo" && CGO_ENABLED=0 go build -o "$root/bin" ./examples/pingpong)

	programs=(/usr/bin/ibv_rc_pingpong "$(command -v rdma)" "$(command -v tc)")
	provider=(/usr/lib/x86_64-linux-gnu/libibverbs/librxe-*.so)
	mapfile -t libraries < <(ldd "${programs[@]}" "${provider[@]}" | grep -o '/[^ ]* (' | tr -d ' (' | sort -u)
	cp "${programs[@]}" "$root/usr/bin"
	cp -L --parents "${provider[@]}" "${libraries[@]}" /etc/libibverbs.d/rxe.driver "$root"

	[[ -e $image/lib ]] || ln -s usr/lib "$image/lib"
	[[ -e $image/lib/modules/$release/modules.dep ]] || depmod -b "$image" "$release"
	modprobe -C /dev/null -d "$image" -S "$release" --show-depends -a \
		e1000 crc32_generic rdma_rxe sch_ingress cls_flower act_gact |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			xz -dcf "$module" >"$root/modules/$(basename "$module" .xz)"
			basename "$module" .xz
		done >"$root/modules/order"

	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$dir/initramfs"
	echo "Linux $release, rdma-core $(dpkg-query -Wf '${Version}' ibverbs-utils), results in $dir/cases"
}

# boot SIDE SETTINGS QEMU_ARGS... starts a guest. Linux hands its init the
# settings as environment variables. The card is not virtio-net, whose transmit
# queue sometimes stops for good under emulation.
boot() {
	timeout 300 nice -n 10 qemu-system-x86_64 -accel tcg -m 256 -nodefaults -display none -no-reboot \
		-kernel "$dir/vmlinuz" -initrd "$dir/initramfs" -serial "file:$1.log" \
		-append "console=ttyS0 quiet panic=-1 side=$1 $2" \
		-device e1000,netdev=wire,romfile= "${@:3}" &
}

run_case() {
	local args="go_role=${1%-*} ${settings[${1#*-}]}" wire=stream,id=wire,addr.type=unix,addr.path=wire.sock
	rm -rf "$dir/cases/$1"
	mkdir -p "$dir/cases/$1"
	cd "$dir/cases/$1"
	boot rxe "$args" -netdev $wire,server=on -object filter-dump,id=dump,netdev=wire,file=wire.pcap
	while [[ ! -S wire.sock ]] && kill -0 $! 2>/dev/null; do sleep 0.1; done
	boot go "$args" -netdev $wire,server=off
	wait
	tshark -r wire.pcap --disable-protocol rpcordma -Y 'udp.dstport == 4791 && !icmpv6' -T fields \
		-e ipv6.src -e infiniband.bth.opcode -e infiniband.bth.psn -e infiniband.aeth.syndrome -e _ws.malformed \
		>packets.tsv 2>tshark.log || cat tshark.log >&2
	# shellcheck disable=SC2086 # each setting is an argument
	awk -f "$repo/scripts/softroce/judge.awk" name="$1" $args rxe.log go.log packets.tsv
}

(($#)) || set -- "${all_cases[@]}"
for name; do
	[[ " ${all_cases[*]} " == *" $name "* && $name != *" "* ]] || die "unknown case '$name': want one of ${all_cases[*]}"
done
[[ $(dpkg --print-architecture) == amd64 ]] || die "this needs Debian on amd64"
command -v go >/dev/null || die "go is not on the PATH"
trap 'jobs -pr | xargs -r kill' EXIT

install_tools
build_guest
failed=()
for name; do
	run_case "$name" || failed+=("$name")
done
if ((${#failed[@]})); then
	echo "FAIL: ${failed[*]}"
	exit 1
fi
echo "PASS: $*"
