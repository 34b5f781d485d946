#include "textflag.h"

TEXT ·Relax(SB), NOSPLIT, $0-0
	PAUSE
	RET

TEXT ·Prefetch(SB), NOSPLIT, $0-8
	MOVQ       addr+0(FP), AX
	PREFETCHT0 (AX)
	RET

TEXT ·PrefetchForWrite(SB), NOSPLIT, $0-8
	MOVQ addr+0(FP), AX
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX)
	RET

TEXT ·PrefetchLines(SB), NOSPLIT, $0-12
	MOVQ addr+0(FP), AX
	MOVL lines+8(FP), CX

next:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	DECL       CX
	JG         next
	RET

TEXT ·PrefetchLinesForWrite(SB), NOSPLIT, $0-12
	MOVQ addr+0(FP), AX
	MOVL lines+8(FP), CX

next:
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX)
	ADDQ $64, AX
	DECL CX
	JG   next
	RET

TEXT ·Delay(SB), NOSPLIT, $0-4
	MOVL steps+0(FP), CX

step:
	IMULL AX, AX
	DECL  CX
	JG    step
	LFENCE
	RET

// The first word of a C thread's control block is its own address.
TEXT ·Caller(SB), NOSPLIT, $0-16
	MOVQ (TLS), AX
	CMPB thread+0(FP), $0
	JEQ  done
	MOVQ 0(FS), AX

done:
	MOVQ AX, ret+8(FP)
	RET

#define SYS_getcpu 309

TEXT ·CPU(SB), NOSPLIT, $0-8
	MOVQ $0, ret+0(FP)
	LEAQ ret+0(FP), DI
	XORL SI, SI
	MOVL $SYS_getcpu, AX
	SYSCALL
	RET

#define SYS_clock_gettime 228
#define CLOCK_MONOTONIC 1

TEXT ·Now(SB), NOSPLIT, $16-8
	MOVL  $CLOCK_MONOTONIC, DI
	MOVQ  SP, SI
	MOVL  $SYS_clock_gettime, AX
	SYSCALL
	MOVQ  0(SP), AX
	IMULQ $1000000000, AX
	ADDQ  8(SP), AX
	MOVQ  AX, ret+0(FP)
	RET

TEXT ·Syscall(SB), NOSPLIT, $0-64
	MOVQ number+0(FP), AX
	MOVQ a+8(FP), DI
	MOVQ b+16(FP), SI
	MOVQ c+24(FP), DX
	MOVQ d+32(FP), R10
	MOVQ e+40(FP), R8
	MOVQ f+48(FP), R9
	SYSCALL
	MOVQ AX, ret+56(FP)
	RET

TEXT ·stringCopy(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	REP; MOVSB
	RET

// C keeps BX, and so the way back.
TEXT ·CallC(SB), NOSPLIT, $0-56
	MOVQ top+0(FP), R10
	MOVQ function+8(FP), R11
	MOVQ a+16(FP), DI
	MOVQ b+24(FP), SI
	MOVQ c+32(FP), DX
	MOVQ d+40(FP), CX
	MOVQ SP, BX
	TESTQ R10, R10
	CMOVQEQ BX, R10
	ANDQ $-16, R10
	MOVQ R10, SP
	CALL R11
	MOVQ BX, SP
	MOVQ AX, ret+48(FP)
	RET
