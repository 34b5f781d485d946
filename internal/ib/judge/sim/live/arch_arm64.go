package live

import "golang.org/x/sys/unix"

// There is only openat here, so open gets a number that no call has.
const auditArch, sysOpen = unix.AUDIT_ARCH_AARCH64, 1 << 30
