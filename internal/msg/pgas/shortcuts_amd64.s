#include "go_asm.h"
#include "textflag.h"

TEXT ·Shortcuts(SB), NOSPLIT, $0-16
	LEAQ direct<>(SB), AX
	MOVQ AX, direct+0(FP)
	LEAQ quiet<>(SB), AX
	MOVQ AX, quiet+8(FP)
	RET

// A region is whole pages, so it holds all of an aligned number or none.
TEXT direct<>(SB), NOSPLIT|NOFRAME, $0-0
	DECQ  SI
	TESTQ SI, DI
	JNZ   none
	LEAQ  (PE_regions+const_MostSegments*region__size)(CX), SI
	ADDQ  $PE_regions, CX

search:
	MOVQ DI, R8
	SUBQ (region_Range+Range_Start)(CX), R8
	CMPQ R8, (region_Range+Range_Size)(CX)
	JCC  next
	CMPQ DX, (region_near+8)(CX)
	JCC  none
	MOVQ region_near(CX), AX
	MOVQ (AX)(DX*8), AX
	TESTQ AX, AX
	JZ   none
	ADDQ R8, AX
	RET

next:
	ADDQ $region__size, CX
	CMPQ CX, SI
	JLS  search

none:
	XORL AX, AX
	RET

TEXT quiet<>(SB), NOSPLIT|NOFRAME, $0-0
	LOCK
	ADDL  $0, -8(SP)
	MOVQ  PE_begun(DI), AX
	CMPQ  AX, PE_ended(DI)
	SETEQ AX
	RET
