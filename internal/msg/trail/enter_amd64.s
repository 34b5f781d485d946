#include "textflag.h"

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
