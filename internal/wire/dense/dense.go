// Package dense keeps a section of blocks compressed until somebody reads it.
//
// A section of real terrain is thousands of runs, and a map is a hundred thousand sections, most of which nobody ever
// visits. So a section that was placed whole stays in its compressed form in storage, between regions and in exports.
// That form is a zero byte, which cannot start the plain form of [ecs.BlockSection.AppendBinary], and then the plain
// form in one zstd frame.
package dense

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/worldmesh/worldmesh/ecs"
)

// maxPlainBytes is more than a section takes whose cells all differ, and all have the longest names.
const maxPlainBytes = 20 << 20

// The options are constant and valid, so neither constructor fails. Exports show the encoder's bytes: a change of its
// options changes the hash of every world that has such a section.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true),
			zstd.WithWindowSize(128<<10), zstd.WithZeroFrames(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxPlainBytes), zstd.WithDecoderConcurrency(0))
		return d
	})
)

// IsCompressed tells the two binary forms of a section apart.
func IsCompressed(form []byte) bool { return len(form) > 0 && form[0] == 0 }

// Compress returns the compressed form of a section in plain form.
func Compress(plain []byte) []byte {
	return encoder().EncodeAll(plain, make([]byte, 1, 32+len(plain)/2))
}

// Plain returns the plain form of a section in either form.
func Plain(form []byte) ([]byte, error) {
	if !IsCompressed(form) {
		return form, nil
	}
	plain, err := decoder().DecodeAll(form[1:], nil)
	if err != nil {
		return nil, fmt.Errorf("a compressed section is damaged: %w", err)
	}
	return plain, nil
}

// Section is a compressed section that is decoded when it is first read. Goroutines may share it.
//
// Its form must be sound: input is checked with [ReadRuns], and stored rows have checksums. Its methods panic otherwise.
type Section struct {
	form  []byte
	once  sync.Once
	cells ecs.BlockSection
}

// NewSection keeps a form, which must not change.
func NewSection(form []byte) *Section { return &Section{form: form} }

// Cells returns the decoded section, which it keeps from then on.
func (s *Section) Cells() *ecs.BlockSection {
	s.once.Do(func() { mustBeSound(s.cells.UnmarshalBinary(s.plain())) })
	return &s.cells
}

// Runs returns the section's runs, for a single look that keeps nothing.
func (s *Section) Runs() *Runs {
	runs, err := ReadRuns(s.form)
	mustBeSound(err)
	return runs
}

// MayHold reports false only if no block has any of the names. It is several times as fast as decoding.
func (s *Section) MayHold(names ...string) bool {
	return len(names) > 0 && Mentions(s.plain(), names...)
}

// Mentions is [Section.MayHold] for a plain form.
func Mentions(plain []byte, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return bytes.Contains(plain, append(binary.AppendUvarint(nil, uint64(len(name))), name...))
	})
}

func (s *Section) plain() []byte {
	plain, err := Plain(s.form)
	mustBeSound(err)
	return plain
}

func mustBeSound(err error) {
	if err != nil {
		panic(fmt.Sprintf("dense: a section that had been checked cannot be read: %v", err))
	}
}
