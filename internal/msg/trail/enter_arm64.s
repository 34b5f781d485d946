#include "go_asm.h"
#include "textflag.h"

TEXT ·Noted(SB), NOSPLIT|NOFRAME, $0-16
	MOVD  t+0(FP), R0
	CBZ   R0, decline
	MOVD  Trail_meter(R0), R1
	CBNZ  R1, decline
	MOVD  Trail_head(R0), R0
	MOVD  head_owners(R0), R1
	CMP   R1, g
	BNE   decline
	MOVWU 8(R29), R1
	ORR   R30<<32, R1
	ORR   $(1<<63), R1
	ADD   $head_lanes, R0
	MOVWU Lane_next(R0), R2
	AND   $(const_laneLength-1), R2, R3
	ADD   R3<<3, R0, R3
	MOVD  R1, Lane_calls(R3)
	ADDW  $1, R2
	MOVW  R2, Lane_next(R0)
	MOVD g, goroutine+8(FP)
	RET

decline:
	MOVD ZR, goroutine+8(FP)
	RET

TEXT ·callers(SB), NOSPLIT|NOFRAME, $0-24
	MOVD 8(R29), R0
	MOVD R0, callee+0(FP)
	MOVD 0(R29), R0
	MOVD 8(R0), R0
	MOVD R0, site+8(FP)
	MOVD g, goroutine+16(FP)
	RET

TEXT ·Ticks(SB), NOSPLIT, $0-8
	MRS  CNTVCT_EL0, R0
	MOVD R0, ret+0(FP)
	RET
