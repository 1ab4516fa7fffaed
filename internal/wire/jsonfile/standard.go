package jsonfile

import (
	"errors"
	"fmt"
)

// standardizer turns JSON with comments and trailing commas into standard JSON, a piece at a time. (hujson does this
// on a syntax tree of the whole file.) What it removes becomes spaces, so every value keeps its offset.
type standardizer struct {
	state lexState
	// comma is set while a comma is withheld. It is written just before the next token, or as a space if that token
	// closes a list or an object.
	comma bool
	// afterValue is set where a comma may be a trailing one, which it is not in "[,]".
	afterValue bool
	depth      int
}

type lexState uint8

const (
	inCode lexState = iota
	inString
	inEscape
	afterSlash
	inLineComment
	inBlockComment
	afterStar
)

var (
	errTooDeep     = fmt.Errorf("nested too deeply: the limit is %d levels", MaxDepth)
	errOpenComment = errors.New("the file ends inside a comment: close it with */")
)

// append standardizes src onto dst. On an error, dst ends where the fault is.
func (s *standardizer) append(dst, src []byte) ([]byte, error) {
	for _, c := range src {
		switch s.state {
		case inString:
			switch c {
			case '"':
				s.state = inCode
			case '\\':
				s.state = inEscape
			}
			dst = append(dst, c)
		case inEscape:
			s.state, dst = inString, append(dst, c)
		case inCode:
			if c == ' ' || c == '\n' || c == '\r' || c == '\t' {
				dst = append(dst, c)
			} else if dst = s.code(dst, c); s.depth > MaxDepth {
				return dst[:len(dst)-1], errTooDeep
			}
		default:
			dst = s.comment(dst, c)
		}
	}
	return dst, nil
}

func (s *standardizer) code(dst []byte, c byte) []byte {
	switch c {
	case '/':
		s.state = afterSlash
		return dst
	case ',':
		if s.afterValue {
			s.comma, s.afterValue = true, false
			return dst
		}
	case '"':
		s.state = inString
	case '{', '[':
		s.depth++
	case '}', ']':
		s.depth--
		if s.comma {
			s.comma, dst = false, append(dst, ' ')
		}
	}
	s.afterValue = c != '{' && c != '[' && c != ':' && c != ','
	return append(s.releaseComma(dst), c)
}

func (s *standardizer) comment(dst []byte, c byte) []byte {
	switch {
	case s.state == afterSlash && c == '/':
		s.state, dst = inLineComment, append(dst, ' ')
	case s.state == afterSlash && c == '*':
		s.state, dst = inBlockComment, append(dst, ' ')
	case s.state == afterSlash:
		s.state = inCode
		return append(s.releaseComma(dst), '/', c)
	case s.state == inLineComment:
		if c == '\n' || c == '\r' {
			s.state = inCode
		}
	case s.state == afterStar && c == '/':
		s.state = inCode
	case c == '*':
		s.state = afterStar
	default:
		s.state = inBlockComment
	}
	return append(dst, ' ')
}

func (s *standardizer) releaseComma(dst []byte) []byte {
	if s.comma {
		s.comma, dst = false, append(dst, ',')
	}
	return dst
}

// finish appends what was withheld, at the end of the input.
func (s *standardizer) finish(dst []byte) ([]byte, error) {
	dst = s.releaseComma(dst)
	switch s.state {
	case afterSlash:
		dst = append(dst, '/')
	case inBlockComment, afterStar:
		return dst, errOpenComment
	}
	return dst, nil
}
