#include "go_asm.h"
#include "textflag.h"

// Only registers from Z16 up are used, so no VZEROUPPER is needed.

// These compare the values in Z22 and Z23. K4 gets the lanes where the second wins
// whatever its index, and K5 those where the first does.
#define INTEGERS(compare) \
	compare $1, Z22, Z23, K4 \
	compare $1, Z23, Z22, K5

#define FLOATS(compare) \
	compare $7, Z22, Z22, K4        \ // ordered
	compare $7, Z23, Z23, K5        \
	compare $0x19, Z22, Z23, K4, K4 \ // less or unordered
	compare $0x19, Z23, Z22, K5, K5

#define LOAD \
	VMOVDQU8.Z (SI), K3, Z20 \
	VMOVDQU8.Z (DX), K3, Z21

// The next pairs are loaded before the last are stored, as a load that overlaps a masked
// store would wait for it.
#define LOCATE(values, compareIndexes, less, widen) \
	MOVQ         s+0(FP), AX                 \
	VPBROADCASTQ flip+8(FP), Z19             \
	MOVQ         dst+16(FP), DI              \
	MOVQ         a+24(FP), SI                \
	MOVQ         b+32(FP), DX                \
	MOVQ         steps+40(FP), CX            \
	VMOVDQU64    shuffle_values(AX), Z16     \
	VMOVDQU64    shuffle_indexes(AX), Z17    \
	VMOVDQU64    shuffle_lanes(AX), Z18      \
	KMOVQ        shuffle_valueMask(AX), K1   \
	KMOVQ        shuffle_indexMask(AX), K2   \
	KMOVQ        shuffle_pairMask(AX), K3    \
	MOVQ         shuffle_bytes(AX), BX       \
	LOAD                                     \
step:                                            \
	VPERMB.Z       Z20, Z16, K1, Z22         \
	VPERMB.Z       Z21, Z16, K1, Z23         \
	VPERMB.Z       Z20, Z17, K2, Z24         \
	VPERMB.Z       Z21, Z17, K2, Z25         \
	VPXORQ         Z19, Z22, Z22             \
	VPXORQ         Z19, Z23, Z23             \
	values                                   \
	compareIndexes less, Z24, Z25, K6        \
	KANDNW         K6, K5, K6                \
	KORW           K6, K4, K4                \
	widen          K4, Z26                   \
	VPERMB         Z26, Z18, Z26             \
	VPTERNLOGQ     $0xca, Z20, Z21, Z26      \ // Z26 ? Z21 : Z20
	DECQ           CX                        \
	JZ             last                      \
	ADDQ           BX, SI                    \
	ADDQ           BX, DX                    \
	LOAD                                     \
	VMOVDQU8       Z26, K3, (DI)             \
	ADDQ           BX, DI                    \
	JMP            step                      \
last:                                            \
	VMOVDQU8 Z26, K3, (DI)                   \
	RET

TEXT ·locateInt32(SB), NOSPLIT, $0-48
	LOCATE(INTEGERS(VPCMPD), VPCMPD, $1, VPMOVM2D)

TEXT ·locateInt64(SB), NOSPLIT, $0-48
	LOCATE(INTEGERS(VPCMPQ), VPCMPQ, $1, VPMOVM2Q)

TEXT ·locateFloat32(SB), NOSPLIT, $0-48
	LOCATE(FLOATS(VCMPPS), VPCMPD, $1, VPMOVM2D)

TEXT ·locateFloat64(SB), NOSPLIT, $0-48
	LOCATE(FLOATS(VCMPPD), VPCMPQ, $1, VPMOVM2Q)

TEXT ·locateTwoFloat32(SB), NOSPLIT, $0-48
	LOCATE(FLOATS(VCMPPS), VCMPPS, $0x11, VPMOVM2D)

TEXT ·locateTwoFloat64(SB), NOSPLIT, $0-48
	LOCATE(FLOATS(VCMPPD), VCMPPD, $0x11, VPMOVM2Q)
