#include "go_asm.h"
#include "textflag.h"

TEXT ·Noted(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ  t+0(FP), AX
	TESTQ AX, AX
	JZ    decline
	CMPQ  Trail_meter(AX), $0
	JNE   decline
	MOVQ  Trail_head(AX), AX
	MOVQ  (TLS), SI
	CMPQ  SI, head_owners(AX)
	JNE   decline
	MOVL  0(SP), BX
	MOVQ  8(BP), CX
	SHLQ  $32, BX
	MOVL  CX, CX
	BTSQ  $63, BX
	ORQ   CX, BX
	MOVL  (head_lanes+Lane_next)(AX), CX
	LEAL  1(CX), DX
	ANDL  $(const_laneLength-1), CX
	MOVQ  BX, (head_lanes+Lane_calls)(AX)(CX*8)
	MOVL  DX, (head_lanes+Lane_next)(AX)
	MOVQ SI, goroutine+8(FP)
	RET

decline:
	MOVQ $0, goroutine+8(FP)
	RET

TEXT ·callers(SB), NOSPLIT|NOFRAME, $0-24
	MOVQ 8(BP), AX
	MOVQ AX, callee+0(FP)
	MOVQ 0(BP), AX
	MOVQ 8(AX), AX
	MOVQ AX, site+8(FP)
	MOVQ (TLS), AX
	MOVQ AX, goroutine+16(FP)
	RET

TEXT ·Ticks(SB), NOSPLIT, $0-8
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, ret+0(FP)
	RET
