// On mapped memory a put of a word, an addition and a flush do so little that the trampoline
// would be most of their time. These short cuts have C's calling convention, and touch
// only its scratch registers. Each does the commonest case of its twin, with the same checks,
// and otherwise jumps to the general function with the arguments as they came.

#include "go_asm.h"
#include "textflag.h"

TEXT ·shortcutCode(SB), NOSPLIT, $0-32
	LEAQ put<>(SB), AX
	MOVQ AX, put+0(FP)
	LEAQ fetchAndOp<>(SB), AX
	MOVQ AX, fetchAndOp+8(FP)
	LEAQ flush<>(SB), AX
	MOVQ AX, flush+16(FP)
	LEAQ flushLocal<>(SB), AX
	MOVQ AX, flushLocal+24(FP)
	RET

// TARGET sets AX to the rma.Window of a handle, and R10 to its target of a rank that is
// below the window's field limit. It spoils R11.
#define TARGET(handle, rank, limit) \
	MOVQ    handle, R11                        \
	MOVBLZX R11, R10                           \
	LEAQ    ·listed(SB), AX                    \
	CMPQ    R11, (AX)(R10*8)                   \
	JNE     general                            \
	MOVQ    const_listedWindows(AX)(R10*8), AX \
	CMPL    rank, limit(AX)                    \
	JHS     general                            \
	MOVL    rank, R10                          \
	IMUL3Q  $const_targetBytes, R10, R10       \
	ADDQ    const_windowTargets(AX), R10

// END sets R11 to the address past size bytes, disp units into the target R10, if it is
// open and holds them.
#define END(disp, size) \
	CMPL  const_targetOpen(R10), $0  \
	JEQ   restore                    \
	MOVQ  const_targetUnit(R10), R11 \
	IMULQ disp, R11                  \
	JOS   restore                    \
	TESTQ R11, R11                   \
	JMI   restore                    \
	ADDQ  size, R11                  \
	CMPQ  R11, const_targetSize(R10) \
	JHI   restore                    \
	ADDQ  const_targetBase(R10), R11

// The origin is DI, SI and DX; the target CX, R8, R9 and 8(SP); the window 16(SP).
TEXT put<>(SB), NOSPLIT|NOFRAME, $0-0
	PCALIGN $64
	CMPL SI, R9
	JNE  general
	CMPQ DX, 8(SP)
	JNE  general
	CMPQ DX, $const_predefinedHandles
	JHS  general
	CMPQ DI, $4096
	JLO  general
	TARGET(16(SP), CX, const_windowSize)

	// R9 becomes the size. A word is one store, so that a rank which polls it sees it once.
	LEAQ    ·scalars+const_scalarSize(SB), R11
	MOVBLZX (R11)(DX*const_scalarBytes), R11
	MOVL    SI, R9
	IMULQ   R11, R9
	CMPQ    R9, $8
	JNE     other
	MOVL    const_targetWords(R10), R11
	CMPQ    R8, R11
	JHS     restore
	IMULQ   const_targetUnit(R10), R8
	ADDQ    const_targetBase(R10), R8
	MOVQ    (DI), DX
	MOVQ    DX, (R8)

done:
	MOVQ const_windowEngine(AX), AX
	MOVL $1, const_engineStored(AX)
	XORL AX, AX
	RET

	// Other sizes from 4 to 16 bytes are two stores that overlap, from DX to R11.
other:
	LEAQ -4(R9), R11
	CMPQ R11, $12
	JHI  restore
	END(R8, R9)
	MOVQ R11, DX
	SUBQ R9, DX
	CMPL R9, $8
	JLO  short
	MOVQ (DI), SI
	MOVQ -8(DI)(R9*1), CX
	MOVQ SI, (DX)
	MOVQ CX, -8(R11)
	JMP  done

short:
	MOVL (DI), SI
	MOVL SI, (DX)
	CMPL R9, $4
	JEQ  done
	MOVL -4(DI)(R9*1), CX
	MOVL CX, -4(R11)
	JMP  done

restore:
	MOVL SI, R9

general:
	MOVQ ·generals+(8*const_shortcutPut)(SB), AX
	JMP  AX

// The operand is at DI and the result at SI, of type DX; the target is CX and R8; the
// operator R9; the window 8(SP).
TEXT fetchAndOp<>(SB), NOSPLIT|NOFRAME, $0-0
	PCALIGN $64
	CMPQ R9, $const_MPI_SUM
	JNE  general
	CMPQ DX, $const_predefinedHandles
	JHS  general
	CMPQ DI, $4096
	JLO  general
	CMPQ SI, $4096
	JLO  general
	TARGET(8(SP), CX, const_windowQuick)

	// R9 becomes the width, R11 the address and R10 the engine.
	LEAQ    ·scalars+const_scalarAddend(SB), R11
	MOVBLZX (R11)(DX*const_scalarBytes), R9
	TESTL   R9, R9
	JZ      restore
	END(R8, R9)
	SUBQ    R9, R11
	LEAL    -1(R9), R10
	TESTL   R10, R11
	JNZ     restore
	MOVQ    const_windowEngine(AX), R10
	MOVQ    const_windowUpdates(AX), AX

	// Take the engine's lock as its favoured caller does, and under it look at the regime.
	CMPB const_engineCallers(R10), $const_serialThreads
	JNE  restore
	MOVL $1, const_engineInside(R10)
	CMPL const_engineFavoured(R10), $const_firstSeat
	JNE  unlock
	CMPL (AX), $const_lockFreeRegime
	JNE  unlock
	CMPL R9, $8
	JNE  short
	MOVQ (DI), AX
	TESTQ AX, AX
	JZ   unlock
	LOCK
	XADDQ AX, (R11)
	MOVQ  AX, (SI)

done:
	MOVL $0, const_engineInside(R10)
	XORL AX, AX
	RET

short:
	MOVL  (DI), AX
	TESTL AX, AX
	JZ    unlock
	LOCK
	XADDL AX, (R11)
	MOVL  AX, (SI)
	JMP   done

unlock:
	MOVL $0, const_engineInside(R10)

restore:
	MOVL $const_MPI_SUM, R9

general:
	MOVQ ·generals+(8*const_shortcutFetchAndOp)(SB), AX
	JMP  AX

// The rank is DI, and the window SI.
#define FLUSH(entry) \
	TARGET(SI, DI, const_windowQuick)                     \
	CMPL const_targetEpoch(R10), $const_firstPassiveEpoch \
	JLO  general                                          \
	XORL AX, AX                                           \
	RET                                                   \
general:                                                  \
	MOVQ ·generals+(8*entry)(SB), AX                      \
	JMP  AX

TEXT flush<>(SB), NOSPLIT|NOFRAME, $0-0
	PCALIGN $64
	FLUSH(const_shortcutWinFlush)

TEXT flushLocal<>(SB), NOSPLIT|NOFRAME, $0-0
	PCALIGN $64
	FLUSH(const_shortcutWinFlushLocal)
