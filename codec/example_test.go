package codec_test

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/worldmesh/worldmesh/codec"
)

func ExampleBuilder() {
	type Torch struct{ Fuel, Radius int32 }
	torchCodec := codec.Builder(Torch{Fuel: 60, Radius: 4},
		codec.Field("Fuel", codec.Integer, func(t *Torch) *int32 { return &t.Fuel }),
		codec.Field("Radius", codec.Integer, func(t *Torch) *int32 { return &t.Radius }, codec.Range[int32](1, 16)),
	)

	var torch Torch
	_, err := torchCodec.DecodeJSON([]byte(`{"Fuel": 5}`), &torch)
	fmt.Println(torch, err)
	_, err = torchCodec.DecodeJSON([]byte(`{"Radius": 40}`), &torch)
	fmt.Println(err)
	// Output:
	// {5 4} <nil>
	// Radius: must be from 1 to 16, got 40
}

func ExampleDerive() {
	type Chest struct {
		Slots int            `codec:",min=1"`
		Items map[string]int `codec:"Contents"`
	}
	chestCodec := codec.Derive(Chest{Slots: 9})

	text, err := chestCodec.EncodeJSON(&Chest{Slots: 2, Items: map[string]int{"rope": 1, "apple": 3}})
	fmt.Println(string(text), err)
	// Output: {"Slots":2,"Contents":{"apple":3,"rope":1}} <nil>
}

func ExampleUnknown() {
	type Door struct{ Open bool }
	doorCodec := codec.Derive(Door{})

	var door Door
	kept, _ := doorCodec.DecodeJSON([]byte(`{"Lock": {"Code": 9007199254740993}}`), &door)
	door.Open = true
	fmt.Println(string(doorCodec.AppendJSON(nil, &door, kept)))
	// Output: {"Open":true,"Lock":{"Code":9007199254740993}}
}

func ExampleUpgrade() {
	type Fuse struct{ Ticks, seconds int32 }
	fuseCodec := codec.Builder(Fuse{},
		codec.Version[Fuse](2),
		codec.Field("Seconds", codec.Integer, func(f *Fuse) *int32 { return &f.seconds }).Until(1),
		codec.Field("Ticks", codec.Integer, func(f *Fuse) *int32 { return &f.Ticks }).Since(2),
		codec.Upgrade(2, func(f *Fuse) { f.Ticks = 30 * f.seconds }),
	)

	var fuse Fuse
	kept, _ := fuseCodec.DecodeJSON([]byte(`{"Version": 1, "Seconds": 3}`), &fuse)
	fmt.Println(string(fuseCodec.AppendJSON(nil, &fuse, kept)))
	// Output: {"Version":2,"Ticks":90}
}

// Version 2 counted a fuse in half seconds, and is being rolled back.
func ExampleDowngrade() {
	type Fuse struct{ Time int32 }
	time := codec.Field("Time", codec.Integer, func(f *Fuse) *int32 { return &f.Time })
	saved := codec.Builder(Fuse{}, codec.Version[Fuse](2), time).AppendBinary(nil, &Fuse{Time: 6}, nil)

	var fuse Fuse
	_, err := codec.Builder(Fuse{}, codec.Version[Fuse](1), time).DecodeCurrent(saved, &fuse)
	fmt.Println(errors.Is(err, codec.ErrNewer))

	halve := codec.Downgrade(2, func(f *Fuse) { f.Time /= 2 })
	_, err = codec.Builder(Fuse{}, codec.Version[Fuse](1), time, halve).DecodeCurrent(saved, &fuse)
	fmt.Println(fuse.Time, err)
	// Output:
	// true
	// 3 <nil>
}

type Shape interface{ Area() float64 }

type Square struct{ Side float64 }

func (s Square) Area() float64 { return s.Side * s.Side }

func ExampleCodecMap() {
	shapes := codec.NewCodecMap[Shape]("Type")
	if err := codec.AddVariant(shapes, "Square", codec.Derive(Square{Side: 1})); err != nil {
		fmt.Println(err)
	}

	var shape Shape
	_, err := shapes.Codec().DecodeJSON([]byte(`{"Side": 3, "Type": "Square"}`), &shape)
	fmt.Println(shape.Area(), err)
	// Output: 9 <nil>
}

func ExampleConvert() {
	queryCodec := codec.Convert(codec.String, url.ParseQuery, url.Values.Encode)

	var query url.Values
	_, err := queryCodec.DecodeJSON([]byte(`"world=meadow"`), &query)
	fmt.Println(query.Get("world"), err)
	// Output: meadow <nil>
}

func ExampleCanonical() {
	text, _ := codec.Canonical(nil, []byte(`{ "b": 1.50E2, "a": "caf\u00e9" }`))
	fmt.Println(string(text))
	// Output: {"a":"café","b":1.50E2}
}

func ExampleCodec_Err() {
	type Pitch int
	fmt.Println(codec.Array(codec.Enum[Pitch]("Low", "Low")).Err())
	// Output: codec: Enum of codec_test.Pitch: it has a name twice
}
