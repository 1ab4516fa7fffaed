package ecs

import "github.com/worldmesh/worldmesh/codec"

// Vec3 is a position, an offset or a velocity, in blocks. Y is up.
type Vec3 struct{ X, Y, Z float64 }

// Rotation is an orientation.
type Rotation struct{ Pitch, Yaw, Roll float32 }

// Transform says where an entity stands and which way it faces.
type Transform struct {
	Position Vec3
	Rotation Rotation
}

// Vec3Codec writes {"X": 1.5, "Y": 64, "Z": -3}.
var Vec3Codec = codec.Builder(Vec3{},
	codec.Field("X", codec.Double, func(v *Vec3) *float64 { return &v.X }),
	codec.Field("Y", codec.Double, func(v *Vec3) *float64 { return &v.Y }),
	codec.Field("Z", codec.Double, func(v *Vec3) *float64 { return &v.Z }),
)

var rotationCodec = codec.Builder(Rotation{},
	codec.Field("Pitch", codec.Float, func(r *Rotation) *float32 { return &r.Pitch }),
	codec.Field("Yaw", codec.Float, func(r *Rotation) *float32 { return &r.Yaw }),
	codec.Field("Roll", codec.Float, func(r *Rotation) *float32 { return &r.Roll }),
)

// TransformType is the [Transform] component. It is [Continuous], and in every [Registry].
var TransformType = Define("Transform", codec.Builder(Transform{},
	codec.Field("Position", Vec3Codec, func(t *Transform) *Vec3 { return &t.Position }),
	codec.Field("Rotation", rotationCodec, func(t *Transform) *Rotation { return &t.Rotation }),
), Continuous)

// Add returns v + w.
func (v Vec3) Add(w Vec3) Vec3 { return Vec3{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v - w.
func (v Vec3) Sub(w Vec3) Vec3 { return Vec3{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Scale returns v * k. Each product is rounded, so that no processor fuses it with a later sum and gets other bits.
func (v Vec3) Scale(k float64) Vec3 {
	return Vec3{float64(v.X * k), float64(v.Y * k), float64(v.Z * k)}
}

// Dot returns the dot product, rounded as Scale is.
func (v Vec3) Dot(w Vec3) float64 { return float64(v.X*w.X) + float64(v.Y*w.Y) + float64(v.Z*w.Z) }
