#include "textflag.h"

// The padding of each result is cleared, so that equal numbers have equal bytes.
TEXT ·x87(SB), NOSPLIT, $0-33
	MOVQ    dst+0(FP), DI
	MOVQ    a+8(FP), SI
	MOVQ    b+16(FP), DX
	MOVQ    n+24(FP), CX
	MOVBLZX multiply+32(FP), BX
	XORL    AX, AX
	JMP     test

number:
	FMOVX  (SI)(AX*1), F0
	FMOVX  (DX)(AX*1), F0
	TESTL  BX, BX
	JNZ    product
	FADDDP F0, F1
	JMP    store

product:
	FMULDP F0, F1

store:
	MOVQ   $0, 8(DI)(AX*1)
	FMOVXP F0, (DI)(AX*1)
	ADDQ   $16, AX

test:
	CMPQ AX, CX
	JB   number
	RET

// (p + qi) × (r + si). The comments show the stack from its top.
TEXT ·x87Complex(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ n+24(FP), CX
	XORL AX, AX
	JMP  test

number:
	FMOVX  (SI)(AX*1), F0
	FMOVX  16(SI)(AX*1), F0
	FMOVX  (DX)(AX*1), F0
	FMOVX  16(DX)(AX*1), F0 // s r q p
	FMOVD  F3, F0
	FMULD  F1, F0           // ps s r q p
	FMOVD  F3, F0
	FMULD  F3, F0           // qr ps s r q p
	FADDDP F0, F1
	MOVQ   $0, 24(DI)(AX*1)
	FMOVXP F0, 16(DI)(AX*1) // s r q p
	FMULDP F0, F2
	FMULDP F0, F2           // qs pr
	FCHS
	FADDDP F0, F1
	MOVQ   $0, 8(DI)(AX*1)
	FMOVXP F0, (DI)(AX*1)
	ADDQ   $32, AX

test:
	CMPQ AX, CX
	JB   number
	RET
