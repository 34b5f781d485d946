package live

import "golang.org/x/sys/unix"

const auditArch, sysOpen = unix.AUDIT_ARCH_X86_64, unix.SYS_OPEN
