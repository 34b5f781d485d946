#include "textflag.h"

TEXT ·fillBlocks(SB), NOSPLIT, $0-32
	MOVQ         values_base+0(FP), DI
	MOVQ         values_len+8(FP), CX
	VBROADCASTSD v+24(FP), Y0
	PCALIGN      $32

line:
	VMOVUPD Y0, (DI)
	VMOVUPD Y0, 32(DI)
	ADDQ    $64, DI
	SUBQ    $8, CX
	JNZ     line
	VZEROUPPER
	RET

TEXT ·blocksEqual(SB), NOSPLIT, $0-33
	MOVQ         values_base+0(FP), SI
	MOVQ         values_len+8(FP), CX
	VBROADCASTSD v+24(FP), Y0
	VXORPD       Y1, Y1, Y1
	PCALIGN      $32

line:
	VCMPPD $4, (SI), Y0, Y2 // not equal
	VCMPPD $4, 32(SI), Y0, Y3
	VORPD  Y2, Y3, Y3
	VORPD  Y3, Y1, Y1
	ADDQ   $64, SI
	SUBQ   $8, CX
	JNZ    line
	VPTEST Y1, Y1
	SETEQ  ret+32(FP)
	VZEROUPPER
	RET
