package codec

// floatFields are the offsets of the floats in a record that holds only numbers and booleans, at any depth, and has no
// validator inside. All that can be wrong with such a value is a float that is not finite, which takes no call to see.
type floatFields struct{ wide, narrow []uintptr }

// findFloats returns nil for a record that has more to validate.
func findFloats(rec *record) *floatFields {
	all := new(floatFields)
	if !all.add(rec, 0) {
		return nil
	}
	return all
}

func (all *floatFields) add(rec *record, offset uintptr) bool {
	for _, f := range rec.written {
		if len(f.rules) > 0 {
			return false
		}
		switch n := f.node.(type) {
		case *integerNode, boolNode:
		case *floatNode:
			if n.tag == tagFloat64 {
				all.wide = append(all.wide, offset+f.offset)
			} else {
				all.narrow = append(all.narrow, offset+f.offset)
			}
		case *record:
			if n.floats == nil || !all.add(n, offset+f.offset) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (all *floatFields) finite(p addr) bool {
	const wideExponent, narrowExponent = 0x7ff << 52, 0xff << 23
	for _, offset := range all.wide {
		if *as[uint64](plus(p, offset))&wideExponent == wideExponent {
			return false
		}
	}
	for _, offset := range all.narrow {
		if *as[uint32](plus(p, offset))&narrowExponent == narrowExponent {
			return false
		}
	}
	return true
}
