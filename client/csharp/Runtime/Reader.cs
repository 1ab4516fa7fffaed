#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using System.Text;

namespace Worldmesh
{
    /// <summary>
    /// Reads the fields of a binary frame, in order. What cannot be read throws an InvalidDataException.
    /// </summary>
    internal sealed class Reader
    {
        private const int MaxInflated = 16 << 20;
        private const byte Stop = 0xff;

        /// <summary>The tag of a number that is sent as JSON.</summary>
        private const ulong EmbeddedJson = 262;

        private readonly byte[] bytes;
        private readonly int end;
        private int at;

        public Reader(byte[] bytes) : this(bytes, 0, bytes.Length) { }

        private Reader(byte[] bytes, int start, int length) => (this.bytes, at, end) = (bytes, start, start + length);

        public bool Done => at >= end;

        public byte Byte() => bytes[Skip(1)];
        public int U16() => Byte() | (Byte() << 8);
        public float F32() => Float(U16() | (U16() << 16));
        public string Text() => Text((ulong)UInt());
        public Guid Uuid() => Guid.ParseExact(BitConverter.ToString(bytes, Skip(16), 16).Replace("-", ""), "N");

        public long UInt()
        {
            long value = 0;
            for (var shift = 0; shift < 63; shift += 7)
            {
                var next = Byte();
                value |= (long)(next & 127) << shift;
                if (next < 128) return value;
            }
            throw new InvalidDataException("a number is too long");
        }

        /// <summary>Reads an int. Each one that the protocol has is a chunk's place, so it fits.</summary>
        public int Int()
        {
            var n = UInt();
            return (int)((n >> 1) ^ -(n & 1));
        }

        /// <summary>Takes a length and that many bytes.</summary>
        public Reader Bytes()
        {
            var length = UInt();
            return new Reader(bytes, Skip((ulong)length), (int)length);
        }

        /// <summary>Returns the rest, inflated.</summary>
        public Reader Inflate()
        {
            using var inflater = new DeflateStream(new MemoryStream(bytes, at, end - at), CompressionMode.Decompress);
            var (plain, piece) = (new MemoryStream(), new byte[4096]);
            for (int size; (size = inflater.Read(piece, 0, piece.Length)) > 0;)
            {
                plain.Write(piece, 0, size);
                if (plain.Length > MaxInflated) throw new InvalidDataException($"a record inflates past {MaxInflated}");
            }
            return new Reader(plain.GetBuffer(), 0, (int)plain.Length);
        }

        /// <summary>
        /// Reads a value, in the part of CBOR that docs/reference/protocol.md lists. Integer keys stand for names.
        /// </summary>
        public Value Value(IReadOnlyList<string> names)
        {
            var cbor = Bytes();
            return cbor.Value(cbor.Byte(), names, 0);
        }

        private static float Float(int bits) => BitConverter.ToSingle(BitConverter.GetBytes(bits), 0);

        private Value Value(byte first, IReadOnlyList<string> names, int depth) => first switch
        {
            _ when depth > Worldmesh.Value.MaxDepth => throw new InvalidDataException("a value is too deep"),
            <= 0x1b => Argument(first),
            >= 0x20 and <= 0x3b => Negative(Argument(first)),
            >= 0x60 and <= 0x7b => Text(Argument(first)),
            0xf4 or 0xf5 => first == 0xf5,
            0xf6 => default(Value),
            0xfa => (double)Float((int)Argument(first)),
            0xfb => BitConverter.Int64BitsToDouble((long)Argument(first)),
            0x9f => List(names, depth + 1),
            0xbf => Map(names, depth + 1),
            0xd9 when Argument(first) == EmbeddedJson => Worldmesh.Value.Parse(Text(Argument(Byte()))),
            _ => throw new InvalidDataException($"no value starts with the byte {first}"),
        };

        private static Value Negative(ulong n) => n <= long.MaxValue ? (Value)(-1 - (long)n) : (Value)(-1.0 - n);

        private List<Value> List(IReadOnlyList<string> names, int depth)
        {
            var items = new List<Value>();
            for (var first = Byte(); first != Stop; first = Byte()) items.Add(Value(first, names, depth));
            return items;
        }

        private Dictionary<string, Value> Map(IReadOnlyList<string> names, int depth)
        {
            var members = new Dictionary<string, Value>();
            for (var first = Byte(); first != Stop; first = Byte())
            {
                var key = Value(first, names, depth).Held switch
                {
                    string text => text,
                    long index when index >= 0 && index < names.Count => names[(int)index],
                    var other => throw new InvalidDataException($"the key {other} is not among the names"),
                };
                members[key] = Value(Byte(), names, depth);
            }
            return members;
        }

        /// <summary>Reads the number that goes with the first byte of a value.</summary>
        private ulong Argument(byte first)
        {
            var size = first & 31;
            if (size < 24) return (ulong)size;
            ulong n = 0;
            for (var i = 0; i < 1 << (size - 24); i++) n = (n << 8) | Byte();
            return n;
        }

        private string Text(ulong length) => Encoding.UTF8.GetString(bytes, Skip(length), (int)length);

        private int Skip(ulong length)
        {
            if (length > (ulong)(end - at)) throw new InvalidDataException("the frame ends inside a record");
            at += (int)length;
            return at - (int)length;
        }
    }
}
