// Package codec turns typed values into JSON, a compact binary form and a JSON Schema, from one definition.
//
// # Defining a codec
//
//   - Scalars are values: [String], [Long], [Double], [Instant], [UUIDString] and the rest.
//   - [Array], [Set], [Map], [ObjectMap], [Optional] and [Keyed] wrap another codec.
//   - [Derive] reads a struct and its tags. [Builder] lists a struct's fields by hand.
//   - [Enum] names constants, and a [CodecMap] chooses among the implementations of an interface.
//   - [As] and [Convert] borrow the codec of another type.
//
// A mistake in a definition does not panic. [Codec.Err] says what it is, in that codec and in all that are built on it,
// and a game that registers one refuses to start. Bad data never panics either.
//
// # Outside and inside
//
// [Codec.DecodeJSON], [Codec.DecodeStrict] and [Codec.EncodeJSON] face people, and run each [Validator]. Their errors
// are of type [*Error]. [Codec.AppendBinary], [Codec.DecodeBinary] and [Codec.AppendJSON] serve storage and the
// network, and take a value as it is.
//
// # Changing a type
//
// Fields may be added, removed and reordered freely. [Part.Formerly] renames one, and [Version] and [Upgrade] cover
// changes of meaning. What a decoder does not know it returns as [Unknown], for the encoder to put back.
//
// # Data with no codec
//
// [Canonical], [JSONToBinary], [BinaryToJSON] and [Members] work on any document.
package codec
