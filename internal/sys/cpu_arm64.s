#include "textflag.h"

TEXT ·Relax(SB), NOSPLIT, $0-0
	YIELD
	RET

TEXT ·Prefetch(SB), NOSPLIT, $0-8
	MOVD addr+0(FP), R0
	PRFM (R0), PLDL1KEEP
	RET

TEXT ·PrefetchForWrite(SB), NOSPLIT, $0-8
	MOVD addr+0(FP), R0
	PRFM (R0), PSTL1KEEP
	RET

TEXT ·PrefetchLines(SB), NOSPLIT, $0-12
	MOVD  addr+0(FP), R0
	MOVWU lines+8(FP), R1

next:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	SUBS $1, R1
	BGT  next
	RET

TEXT ·PrefetchLinesForWrite(SB), NOSPLIT, $0-12
	MOVD  addr+0(FP), R0
	MOVWU lines+8(FP), R1

next:
	PRFM (R0), PSTL1KEEP
	ADD  $64, R0
	SUBS $1, R1
	BGT  next
	RET

TEXT ·Delay(SB), NOSPLIT, $0-4
	MOVWU steps+0(FP), R1

step:
	MUL  R0, R0
	SUBS $1, R1
	BGT  step
	ISB  $15
	RET

TEXT ·Caller(SB), NOSPLIT, $0-16
	MOVD  g, R0
	MOVBU thread+0(FP), R1
	CBZ   R1, done
	MRS   TPIDR_EL0, R0

done:
	MOVD R0, ret+8(FP)
	RET

#define SYS_getcpu 168

TEXT ·CPU(SB), NOSPLIT, $0-8
	MOVD ZR, ret+0(FP)
	MOVD $ret+0(FP), R0
	MOVD ZR, R1
	MOVD $SYS_getcpu, R8
	SVC
	RET

#define SYS_clock_gettime 113
#define CLOCK_MONOTONIC 1

TEXT ·Now(SB), NOSPLIT, $32-8
	MOVD $CLOCK_MONOTONIC, R0
	ADD  $16, RSP, R1
	MOVD $SYS_clock_gettime, R8
	SVC
	MOVD 16(RSP), R0
	MOVD 24(RSP), R1
	MOVD $1000000000, R2
	MUL  R2, R0
	ADD  R1, R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·Syscall(SB), NOSPLIT, $0-64
	MOVD number+0(FP), R8
	MOVD a+8(FP), R0
	MOVD b+16(FP), R1
	MOVD c+24(FP), R2
	MOVD d+32(FP), R3
	MOVD e+40(FP), R4
	MOVD f+48(FP), R5
	SVC
	MOVD R0, ret+56(FP)
	RET

// C keeps R19, and so the way back.
TEXT ·CallC(SB), NOSPLIT, $0-56
	MOVD top+0(FP), R9
	MOVD function+8(FP), R10
	MOVD a+16(FP), R0
	MOVD b+24(FP), R1
	MOVD c+32(FP), R2
	MOVD d+40(FP), R3
	MOVD RSP, R19
	CMP  $0, R9
	CSEL EQ, R19, R9, R9
	MOVD R9, RSP
	CALL (R10)
	MOVD R19, RSP
	MOVD R0, ret+48(FP)
	RET
