//go:build go1.26 && !go1.27 && linux && gc && !race && !asan && !msan

#include "go_asm.h"
#include "textflag.h"

// The first fields of runtime.g, which compiled code and runtime/cgo also rely on.
#define g_stack_hi 8
#define g_stackguard0 16

TEXT ·address(SB), NOSPLIT, $0-8
	LEAQ enter<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

// enter has C's calling convention: DI holds the words and SI the code.
TEXT enter<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ  TLS, CX
	MOVQ  0(CX)(TLS*1), CX
	TESTQ CX, CX
	JZ    decline

	// On any other stack (a signal's, a coroutine's) the room is unknown.
	CMPQ SP, g_stack_hi(CX)
	JHI  decline
	LEAQ -const_Reserve(SP), AX
	CMPQ AX, g_stackguard0(CX)
	JLS  decline

	// Go preserves only BP. The lowest word is where it may spill its argument.
	ADJSP $56
	MOVQ  BX, 16(SP)
	MOVQ  R12, 24(SP)
	MOVQ  R13, 32(SP)
	MOVQ  R14, 40(SP)
	MOVQ  R15, 48(SP)
	MOVQ  CX, R14
	XORPS X15, X15
	MOVQ  DI, AX
	CALL  SI
	MOVQ  16(SP), BX
	MOVQ  24(SP), R12
	MOVQ  32(SP), R13
	MOVQ  40(SP), R14
	MOVQ  48(SP), R15
	ADJSP $-56
	RET

decline:
	MOVL $const_Declined, AX
	RET
