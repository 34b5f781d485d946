//go:build !race

#include "go_asm.h"
#include "textflag.h"

TEXT ·TryAddWord(SB), NOSPLIT|NOFRAME, $0-41
	MOVQ   w+0(FP), SI
	MOVQ   rank+8(FP), BX
	MOVQ   disp+16(FP), DI
	MOVQ   operand+24(FP), AX
	CMPQ   BX, (Window_targets+8)(SI)
	JHS    decline
	IMUL3Q $target__size, BX, BX
	ADDQ   Window_targets(SI), BX
	MOVL   target_words(BX), CX
	CMPQ   DI, CX
	JHS    decline
	IMULQ  target_unit(BX), DI
	ADDQ   target_base(BX), DI
	TESTL  $7, DI
	JNZ    decline
	TESTQ  AX, AX
	JZ     decline

	// Take the engine's lock as the caller with the first seat does.
	MOVQ Window_engine(SI), DX
	MOVQ (TLS), CX
	CMPQ CX, const_engineCaller(DX)
	JNE  decline
	MOVL $1, const_engineInside(DX)
	CMPL const_engineFavoured(DX), $const_firstSeat
	JNE  unlock
	MOVQ Window_updates(SI), CX
	CMPL (CX), $const_lockFree
	JNE  unlock
	LOCK
	XADDQ AX, (DI)
	MOVL  $0, const_engineInside(DX)
	MOVQ  AX, old+32(FP)
	MOVB  $1, ok+40(FP)
	RET

unlock:
	MOVL $0, const_engineInside(DX)

decline:
	MOVB $0, ok+40(FP)
	RET
