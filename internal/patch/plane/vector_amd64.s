//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The size of an ecs.Transform, which starts with its position.
#define STRIDE 40

// INSIDE sets the lanes of MASK where Y0 <= position < Y1. Both comparisons are false for NaN.
#define INSIDE(ROW, MASK) \
	VMOVUPD (ROW*STRIDE)(SI), Y2 \
	VCMPPD  $0x1d, Y0, Y2, MASK  \
	VCMPPD  $0x11, Y1, Y2, Y2    \
	VANDPD  Y2, MASK, MASK

// func firstOutsideAVX(low, high *[4]float64, transforms []ecs.Transform) int
TEXT ·firstOutsideAVX(SB), NOSPLIT, $0-48
	MOVQ    low+0(FP), AX
	VMOVUPD (AX), Y0
	MOVQ    high+8(FP), AX
	VMOVUPD (AX), Y1
	MOVQ    transforms_base+16(FP), SI
	MOVQ    transforms_len+24(FP), CX
	XORQ    AX, AX
	LEAQ    -4(CX), DX

four:
	CMPQ      AX, DX
	JGT       one
	INSIDE(0, Y3)
	INSIDE(1, Y4)
	INSIDE(2, Y5)
	INSIDE(3, Y6)
	VANDPD    Y4, Y3, Y3
	VANDPD    Y6, Y5, Y5
	VANDPD    Y5, Y3, Y3
	VMOVMSKPD Y3, BX
	NOTL      BX
	TESTL     $7, BX
	JNZ       one
	ADDQ      $(4*STRIDE), SI
	ADDQ      $4, AX
	JMP       four

one:
	CMPQ      AX, CX
	JGE       done
	INSIDE(0, Y3)
	VMOVMSKPD Y3, BX
	NOTL      BX
	TESTL     $7, BX
	JNZ       done
	ADDQ      $STRIDE, SI
	INCQ      AX
	JMP       one

done:
	VZEROUPPER
	MOVQ AX, ret+40(FP)
	RET

// IN_RANGE sets a bit of MASK for each of four places, from index R11 and OFFSET bytes on, that is in the circle.
#define IN_RANGE(OFFSET, MASK) \
	VSUBPD    OFFSET(SI)(R11*8), Y0, Y3 \
	VSUBPD    OFFSET(DX)(R11*8), Y1, Y4 \
	VMULPD    Y3, Y3, Y3                \
	VMULPD    Y4, Y4, Y4                \
	VADDPD    Y4, Y3, Y3                \
	VCMPPD    $0x12, Y2, Y3, Y3         \
	VMOVMSKPD Y3, MASK

// func pickAVX(s *SweptCells, hits *int32, xs, zs *float64, setBits *[1 << Lanes][Lanes]uint8) int
TEXT ·pickAVX(SB), NOSPLIT, $0-48
	MOVQ         s+0(FP), R8
	MOVQ         hits+8(FP), DI
	MOVQ         xs+16(FP), SI
	MOVQ         zs+24(FP), DX
	MOVQ         setBits+32(FP), R13
	VBROADCASTSD SweptCells_X(R8), Y0
	VBROADCASTSD SweptCells_Z(R8), Y1
	VBROADCASTSD SweptCells_RadiusSquared(R8), Y2
	MOVQ         SweptCells_Starts(R8), R9
	MOVQ         SweptCells_Rows(R8), R10

row:
	// R11 is the next place, and R12 how many are left in the row.
	MOVQ SweptCells_Columns(R8), AX
	MOVL (R9), R11
	MOVL (R9)(AX*4), R12
	SUBQ R11, R12

eight:
	IN_RANGE(0, AX)
	IN_RANGE(32, BX)
	SHLL         $4, BX
	ORL          BX, AX
	MOVL         $const_Lanes, CX
	CMPQ         R12, CX
	CMOVQLT      R12, CX
	BZHIL        CX, AX, AX
	VMOVQ        R11, X3
	VPBROADCASTD X3, Y3
	VPMOVZXBD    (R13)(AX*8), Y4
	VPADDD       Y3, Y4, Y4
	VMOVDQU      Y4, (DI)
	POPCNTL      AX, AX
	LEAQ         (DI)(AX*4), DI
	ADDQ         $const_Lanes, R11
	SUBQ         $const_Lanes, R12
	JGT          eight

	MOVQ SweptCells_Stride(R8), AX
	LEAQ (R9)(AX*4), R9
	DECQ R10
	JNZ  row

	VZEROUPPER
	SUBQ hits+8(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+40(FP)
	RET
