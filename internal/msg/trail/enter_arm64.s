#include "textflag.h"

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
