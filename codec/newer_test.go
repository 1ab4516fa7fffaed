package codec_test

import (
	"errors"
	"strconv"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
)

func TestNewerDataIsNotTakenForCurrent(t *testing.T) {
	newer := life2.AppendBinary(nil, &life{Points: 60}, nil)
	for want, older := range map[string]codec.Codec[life]{"up to 1": life1, "up to 0": life0} {
		_, err := older.DecodeCurrent(newer, new(life))
		equal(t, errors.Is(err, codec.ErrNewer), true)
		mentions(t, err, "Version: is 2, and this build reads "+want)
	}
	nested := codec.Map(codec.Array(life2)).AppendBinary(nil, &map[string][]life{"k": {{Points: 1}}}, nil)
	_, err := codec.Map(codec.Array(life1)).DecodeCurrent(nested, new(map[string][]life))
	equal(t, errors.Is(err, codec.ErrNewer), true)
	mentions(t, err, "k[0].Version")

	var got life
	_, err = life2.DecodeCurrent(life1.AppendBinary(nil, &life{Points: 6}, nil), &got)
	equal(t, err, nil)
	equal(t, got, life{Points: 60})
}

func TestAKeyCalledVersionNeedNotBeOne(t *testing.T) {
	imported, err := codec.JSONToBinary(nil, []byte(`{"Version": 5}`))
	equal(t, err, nil)
	_, err = life0.DecodeCurrent(imported, new(life))
	equal(t, err, nil)

	type before struct{ Version, Dropped int32 }
	type after struct{ Version int32 }
	var got after
	_, err = codec.Derive(after{}).DecodeCurrent(codec.Derive(before{}).AppendBinary(nil, &before{7, 1}, nil), &got)
	equal(t, err, nil)
	equal(t, got.Version, 7)
}

func TestDowngradesUndoUpgrades(t *testing.T) {
	rolledBack := codec.Builder(life{}, hearts.Until(0), points.Since(1),
		codec.Downgrade(1, func(l *life) { l.hearts, l.Points = int32(l.Points/2), 0 }),
		codec.Downgrade(2, func(l *life) { l.Points /= 10 }))
	var got life
	kept, err := rolledBack.DecodeCurrent(life2.AppendBinary(nil, &life{Points: 60}, nil), &got)
	equal(t, err, nil)
	equal(t, rolledBack.AppendBinary(nil, &got, kept), life0.AppendBinary(nil, &life{hearts: 3}, nil))
	equal(t, rewrite(t, rolledBack, `{"Version": 1, "Points": 6}`), `{"Hearts":3}`)
	equal(t, rewrite(t, rolledBack, `{"Hearts": 3}`), `{"Hearts":3}`)

	life3 := codec.Builder(life{}, codec.Version[life](3))
	_, err = rolledBack.DecodeCurrent(life3.AppendBinary(nil, new(life), nil), &got)
	mentions(t, err, "is 3, and this build reads up to 2")
	mentions(t, codec.Builder(life{}, codec.Version[life](2), codec.Downgrade(2, func(*life) {})).Err(),
		"there is a Downgrade from version 2, but the Version is 2")
}

func notSeven(n int32) int32 {
	if n == 7 {
		panic("seven")
	}
	return n
}

func TestAPanicInDecodingOrValidatingIsAnError(t *testing.T) {
	convert := func(n int32) (life, error) { return life{hearts: notSeven(n)}, nil }
	for name, c := range map[string]codec.Codec[life]{
		"hook": codec.Builder(life{}, hearts, codec.AfterDecode(func(l *life) { notSeven(l.hearts) })),
		"upgrade": codec.Builder(life{}, hearts, codec.Version[life](1),
			codec.Upgrade(1, func(l *life) { notSeven(l.hearts) })),
		"convert": codec.Convert(codec.Keyed("Hearts", codec.Integer), convert, func(l life) int32 { return l.hearts }),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.DecodeBinary(life0.AppendBinary(nil, &life{hearts: 7}, nil), new(life))
			mentions(t, err, "its codec panicked at newer_test.go:")
			mentions(t, refusal(t, c, `{"Version": 0, "Hearts": 7}`), "seven")
		})
	}
	checked := codec.Integer.With(codec.Check(func(n int32) error { notSeven(n); return nil }))
	mentions(t, checked.Validate(new(int32(7))), "seven")
	mentions(t, refusal(t, checked, "7"), "seven")
}

func TestAValueThatCannotBeEncodedLeavesANote(t *testing.T) {
	parse := func(text string) (int32, error) {
		n, err := strconv.Atoi(text)
		return int32(n), err
	}
	keyed := codec.ObjectMap(codec.String, func(n int32) string { return strconv.Itoa(int(notSeven(n))) }, parse)
	leavesANote(t, keyed, map[int32]string{7: "gold"}, `map[int32]string{7:\"gold\"}`)

	type purse struct{ Coins []int32 }
	converted := codec.Convert(codec.Derive(oldItem{}),
		func(item oldItem) (purse, error) { return purse{[]int32{item.Count}}, nil },
		func(p purse) (item oldItem) {
			for _, n := range p.Coins {
				item.Count += notSeven(n)
			}
			return item
		})
	leavesANote(t, converted, purse{[]int32{1, 7}}, "Coins:[]int32{1, 7}")
}

func leavesANote[T any](t *testing.T, c codec.Codec[T], value T, text string) {
	t.Helper()
	list, values := codec.Array(c), []T{value}
	equal(t, list.Clone(&values), values)
	mentions(t, list.Validate(&values), "seven")
	json := list.AppendJSON(nil, &values, nil)
	mentions(t, errors.New(string(json)), text)
	mentions(t, refusal(t, list, string(json)), "[0]: could not be encoded: its codec panicked at newer_test.go:")
	_, err := list.DecodeBinary(list.AppendBinary(nil, &values, nil), new([]T))
	mentions(t, err, "could not be encoded")
}
