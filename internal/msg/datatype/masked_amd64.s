#include "go_asm.h"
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

	// Where steps of 16 to 32 bytes adjoin, all but the last may write past their end. Half
	// a vector without a mask is the cheaper store.
	LEAQ    -16(R8), AX
	CMPQ    AX, $16
	JHI     step
	MOVQ    $-1, AX
	BZHIQ   R8, AX, AX
	CMPQ    AX, dstMask+16(FP)
	JEQ     next
	JMP     step
	PCALIGN $64

adjoining:
	VMOVDQU8.Z (SI), K2, Z16
	VPERMB     Z16, Z17, Z16
	VMOVDQU64  Y16, (DI)
	ADDQ       R9, SI
	ADDQ       R8, DI

next:
	DECQ    CX
	JNZ     adjoining
	INCQ    CX
	PCALIGN $64

step:
	PREFETCHT0 const_ReadAhead(SI)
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

TEXT ·sift(SB), NOSPLIT, $0-24
	MOVQ    s+0(FP), DX
	MOVQ    distance+8(FP), SI
	MOVQ    n+16(FP), CX
	MOVQ    sieve_line(DX), DI
	MOVQ    sieve_first(DX), AX
	MOVQ    sieve_pattern(DX), R8
	MOVQ    sieve_down(DX), R9
	MOVQ    sieve_up(DX), R10
	POPCNTQ AX, BX
	PCALIGN $64

line:
	KMOVQ      AX, K1
	VMOVDQU8.Z (DI)(SI*1), K1, Z16
	VMOVDQU8   Z16, K1, (DI)
	SUBQ       BX, CX
	ADDQ       $64, DI
	SHRXQ      R9, R8, AX
	SHLXQ      R10, R8, R8
	ORQ        R8, AX
	MOVQ       AX, R8
	POPCNTQ    AX, BX
	CMPQ       BX, CX
	JLT        line

	// Of the last line's bytes, the first CX remain.
	MOVQ       $-1, BX
	BZHIQ      CX, BX, BX
	PDEPQ      AX, BX, AX
	KMOVQ      AX, K1
	VMOVDQU8.Z (DI)(SI*1), K1, Z16
	VMOVDQU8   Z16, K1, (DI)
	RET
