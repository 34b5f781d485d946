#include "textflag.h"

// Only registers from Z16 up are used, so no VZEROUPPER is needed.

TEXT ·permute(SB), NOSPLIT, $0-64
	MOVQ      dst+0(FP), DI
	MOVQ      dstStride+8(FP), R8
	KMOVQ     dstMask+16(FP), K1
	MOVQ      src+24(FP), SI
	MOVQ      srcStride+32(FP), R9
	KMOVQ     srcMask+40(FP), K2
	MOVQ      order+48(FP), AX
	MOVQ      steps+56(FP), CX
	VMOVDQU64 (AX), Z17
	PCALIGN   $64

step:
	VMOVDQU8.Z (SI), K2, Z16
	VPERMB     Z16, Z17, Z16
	VMOVDQU8   Z16, K1, (DI)
	ADDQ       R9, SI
	ADDQ       R8, DI
	DECQ       CX
	JNZ        step
	RET

TEXT ·moveMasked(SB), NOSPLIT, $0-64
	MOVQ    row+0(FP), R8
	MOVQ    offsets+8(FP), R9
	MOVQ    starts+16(FP), R10
	MOVQ    packed+24(FP), R11
	MOVQ    limit+32(FP), R12
	MOVBQZX way+40(FP), R13
	MOVQ    (R10), DX // where the next part starts in the row's stream
	SUBQ    DX, R11
	ADDQ    DX, R12
	XORL    BX, BX

part:
	MOVQ    8(R10)(BX*8), CX
	CMPQ    CX, R12
	JGT     done
	MOVQ    (R9)(BX*8), SI
	ADDQ    R8, SI
	LEAQ    (R11)(DX*1), DI
	MOVQ    SI, AX
	TESTL   R13, R13
	CMOVQNE DI, SI
	CMOVQNE AX, DI
	MOVQ    CX, AX
	SUBQ    DX, CX
	MOVQ    AX, DX
	CMPQ    CX, $64
	JLE     last

vector:
	VMOVDQU64 (SI), Z16
	VMOVDQU64 Z16, (DI)
	ADDQ      $64, SI
	ADDQ      $64, DI
	SUBQ      $64, CX
	CMPQ      CX, $64
	JGT       vector

last:
	MOVQ       $-1, AX
	BZHIQ      CX, AX, AX
	KMOVQ      AX, K1
	VMOVDQU8.Z (SI), K1, Z16
	VMOVDQU8   Z16, K1, (DI)
	INCQ       BX
	CMPQ       DX, R12
	JLT        part

done:
	SUBQ (R10), DX
	MOVQ BX, parts+48(FP)
	MOVQ DX, bytes+56(FP)
	RET
