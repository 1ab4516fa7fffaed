//go:build !purego

#include "textflag.h"

// These do the operations of row.go in the same order, on 32 bytes at a time. SIZE is the bytes in a cell.

// SPREAD takes the stencil, which is six slices, in AX, and part in Y0. It leaves the cells that it has done in CX.
// Doubling twice is exactly multiplying by 4. The rows below follow in memory, and are fetched ahead.
#define SPREAD(ADD, SUB, MUL, SIZE) \
	MOVQ    0(AX), DI             \
	MOVQ    8(AX), CX             \
	MOVQ    24(AX), SI            \
	MOVQ    48(AX), R8            \
	MOVQ    72(AX), R9            \
	MOVQ    96(AX), R10           \
	MOVQ    120(AX), R11          \
	XORQ    BX, BX                \
	ANDQ    $-(32/SIZE), CX       \
	JZ      done                  \
next:                             \
	PREFETCHT0 2048(R11)(BX*SIZE) \
	VMOVUPS (R8)(BX*SIZE), Y1     \
	ADD     (R9)(BX*SIZE), Y1, Y1 \
	VMOVUPS (R10)(BX*SIZE), Y2    \
	ADD     (R11)(BX*SIZE), Y2, Y2 \
	ADD     Y2, Y1, Y1            \
	VMOVUPS (SI)(BX*SIZE), Y3     \
	ADD     Y3, Y3, Y4            \
	ADD     Y4, Y4, Y4            \
	SUB     Y4, Y1, Y1            \
	MUL     Y0, Y1, Y1            \
	ADD     Y3, Y1, Y1            \
	VMOVUPS Y1, (DI)(BX*SIZE)     \
	ADDQ    $(32/SIZE), BX        \
	CMPQ    BX, CX                \
	JB      next                  \
done:                             \
	VZEROUPPER

// func spread32(s *stencil[float32], part float32) int
TEXT ·spread32(SB), NOSPLIT, $0-24
	MOVQ         s+0(FP), AX
	VBROADCASTSS part+8(FP), Y0
	SPREAD(VADDPS, VSUBPS, VMULPS, 4)
	MOVQ         CX, ret+16(FP)
	RET

// func spread64(s *stencil[float64], part float64) int
TEXT ·spread64(SB), NOSPLIT, $0-24
	MOVQ         s+0(FP), AX
	VBROADCASTSD part+8(FP), Y0
	SPREAD(VADDPD, VSUBPD, VMULPD, 8)
	MOVQ         CX, ret+16(FP)
	RET

// FADE takes the row in DI and CX, and rest, keep and least in Y0, Y1 and Y2. It leaves the cells that it has done in
// CX. Y3 is all but the sign of each cell, and comparison 1 is "less than".
#define FADE(ADD, SUB, MUL, COMPARE, SHIFT, SIZE) \
	VPCMPEQD Y3, Y3, Y3        \
	SHIFT    $1, Y3, Y3        \
	XORQ     BX, BX            \
	ANDQ     $-(32/SIZE), CX   \
	JZ       done              \
next:                          \
	VMOVUPS  (DI)(BX*SIZE), Y4 \
	SUB      Y0, Y4, Y4        \
	MUL      Y1, Y4, Y4        \
	VANDPS   Y3, Y4, Y5        \
	COMPARE  $1, Y2, Y5, Y5    \
	VANDNPS  Y4, Y5, Y4        \
	ADD      Y0, Y4, Y4        \
	VMOVUPS  Y4, (DI)(BX*SIZE) \
	ADDQ     $(32/SIZE), BX    \
	CMPQ     BX, CX            \
	JB       next              \
done:                          \
	VZEROUPPER

// func fade32(row []float32, rest, keep, least float32) int
TEXT ·fade32(SB), NOSPLIT, $0-48
	MOVQ         row_base+0(FP), DI
	MOVQ         row_len+8(FP), CX
	VBROADCASTSS rest+24(FP), Y0
	VBROADCASTSS keep+28(FP), Y1
	VBROADCASTSS least+32(FP), Y2
	FADE(VADDPS, VSUBPS, VMULPS, VCMPPS, VPSRLD, 4)
	MOVQ         CX, ret+40(FP)
	RET

// func fade64(row []float64, rest, keep, least float64) int
TEXT ·fade64(SB), NOSPLIT, $0-56
	MOVQ         row_base+0(FP), DI
	MOVQ         row_len+8(FP), CX
	VBROADCASTSD rest+24(FP), Y0
	VBROADCASTSD keep+32(FP), Y1
	VBROADCASTSD least+40(FP), Y2
	FADE(VADDPD, VSUBPD, VMULPD, VCMPPD, VPSRLQ, 8)
	MOVQ         CX, ret+48(FP)
	RET
