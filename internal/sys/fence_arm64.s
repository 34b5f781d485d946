#include "textflag.h"

TEXT ·Fence(SB), NOSPLIT, $0-0
	DMB $0xb // ISH
	RET
